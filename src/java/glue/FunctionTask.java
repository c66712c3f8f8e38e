package osmia;

import java.util.function.Consumer;
import org.apache.hadoop.hive.ql.exec.MapredContext;
import org.apache.hadoop.hive.ql.udf.UDFType;
import org.apache.hadoop.hive.serde2.objectinspector.ObjectInspector;
import org.apache.hadoop.hive.serde2.objectinspector.ObjectInspectorUtils;
import org.apache.hadoop.hive.serde2.objectinspector.ObjectInspectorUtils.ObjectInspectorCopyOption;

/** One place that calls a function, as one thread runs it. */
abstract class FunctionTask extends Task {
  final RowReader arguments;
  final ObjectInspector[] inspectors;
  private final Object[] constants;
  private final ObjectInspector[] lazyInspectors; // of the arguments that are copied
  private final boolean runs;

  FunctionTask(Channel channel) throws ClassNotFoundException {
    super(channel);
    runs = channel.request.getInt() != 0;
    arguments = RowReader.of(channel);
    inspectors = arguments.fieldInspectors();
    String constantFlags = channel.readText();
    Records records = new Records(channel);
    records.next();
    constants = new Object[inspectors.length];
    lazyInspectors = new ObjectInspector[inspectors.length];
    for (int i = 0; i < inspectors.length; i++) {
      // Much code takes a nested value for a List or a Map, as those of Hive's own functions are.
      String type = inspectors[i].getTypeName();
      if (type.contains("<") && !type.contains("uniontype<")) {
        lazyInspectors[i] = inspectors[i];
        inspectors[i] = inspectorOfCopy(inspectors[i]);
      }
    }
    Object[] values = readArguments(records);
    for (int i = 0; i < values.length; i++) {
      if (constantFlags.charAt(i) == '1'
          && !inspectors[i].getTypeName().contains("uniontype<")
          && ObjectInspectorUtils.supportsConstantObjectInspector(inspectors[i])) {
        constants[i] = copyOf(values[i], inspectors[i]);
        inspectors[i] = ObjectInspectorUtils.getConstantObjectInspector(inspectors[i], constants[i]);
      }
    }
  }

  static Object copyOf(Object value, ObjectInspector inspector) {
    return ObjectInspectorUtils.copyToStandardObject(
        value, inspector, ObjectInspectorCopyOption.WRITABLE);
  }

  static ObjectInspector inspectorOfCopy(ObjectInspector inspector) {
    return ObjectInspectorUtils.getStandardObjectInspector(
        inspector, ObjectInspectorCopyOption.WRITABLE);
  }

  final Object[] readArguments(Records records) {
    return readArguments(records.data, records.start, records.end - records.start);
  }

  /** A constant's inspector reads the constant's own objects, and not the row's. */
  final Object[] readArguments(byte[] data, int start, int length) {
    Object[] values = arguments.readFields(data, start, length);
    for (int i = 0; i < values.length; i++) {
      if (constants[i] != null) {
        values[i] = constants[i];
      } else if (lazyInspectors[i] != null) {
        values[i] = copyOf(values[i], lazyInspectors[i]);
      }
    }
    return values;
  }

  /** As in Hive, only an instance that will see rows is configured. */
  final void configure(Object function, Consumer<MapredContext> method)
      throws NoSuchMethodException {
    Class<?> owner = function.getClass().getMethod("configure", MapredContext.class).getDeclaringClass();
    if (runs && !owner.getName().matches("org\\.apache\\.hadoop\\..*\\.GenericUD(T?F|AFEvaluator)")) {
      method.accept(MapredContext.init(true, makeJob()));
    }
  }

  final void describe(ObjectInspector result) {
    UDFType annotation = userClass.getAnnotation(UDFType.class);
    channel.writeText(result.getTypeName());
    channel.writeInt(annotation != null && !annotation.deterministic() ? 1 : 0);
    channel.writeInt(annotation != null && annotation.stateful() ? 1 : 0);
  }
}
