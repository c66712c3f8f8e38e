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
  private final boolean runs;

  FunctionTask(Channel channel) throws ClassNotFoundException {
    super(channel);
    runs = channel.request.getInt() != 0;
    arguments = RowReader.of(channel);
    inspectors = arguments.fieldInspectors();
    String constantFlags = channel.readText();
    Records records = new Records(channel);
    records.next();
    Object[] values = arguments.read(records);
    constants = new Object[values.length];
    for (int i = 0; i < values.length; i++) {
      if (constantFlags.charAt(i) == '1'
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

  /** A constant's inspector reads the constant's own objects, and not the row's. */
  final Object[] readArguments(Records records) {
    Object[] values = arguments.read(records);
    for (int i = 0; i < values.length; i++) {
      if (constants[i] != null) {
        values[i] = constants[i];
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
