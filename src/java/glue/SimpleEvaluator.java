package osmia;

import java.lang.reflect.Method;
import java.util.List;
import org.apache.hadoop.hive.ql.exec.UDAFEvaluator;
import org.apache.hadoop.hive.ql.metadata.HiveException;
import org.apache.hadoop.hive.ql.udf.generic.GenericUDAFEvaluator;
import org.apache.hadoop.hive.serde2.objectinspector.ObjectInspector;
import org.apache.hadoop.hive.serde2.typeinfo.TypeInfo;
import org.apache.hadoop.hive.serde2.typeinfo.TypeInfoUtils;

/** A UDAFEvaluator, which is its own buffer, as a generic one. */
@SuppressWarnings("deprecation")
final class SimpleEvaluator extends GenericUDAFEvaluator {
  private final Class<? extends UDAFEvaluator> type;
  private final List<TypeInfo> argumentTypes;
  private Invoker input;
  private Invoker output;

  private static final class Buffer implements AggregationBuffer {
    UDAFEvaluator evaluator;
  }

  SimpleEvaluator(Class<? extends UDAFEvaluator> type, List<TypeInfo> argumentTypes) {
    this.type = type;
    this.argumentTypes = argumentTypes;
  }

  @Override
  public ObjectInspector init(Mode mode, ObjectInspector[] parameters) throws HiveException {
    input = new Invoker(find(mode == Mode.FINAL ? "merge" : "iterate", parameters.length), parameters);
    output = new Invoker(find(mode == Mode.PARTIAL1 ? "terminatePartial" : "terminate", 0));
    return output.result();
  }

  /** Of several methods with the name, one that takes exactly the arguments' types wins. */
  private Method find(String name, int count) throws HiveException {
    Method found = null;
    for (Method method : type.getMethods()) {
      if (!method.getName().equals(name) || method.isBridge()) {
        continue;
      }
      List<TypeInfo> taken = TypeInfoUtils.getParameterTypeInfos(method, count);
      if (taken != null && (found == null || taken.equals(argumentTypes))) {
        found = method;
      }
    }
    if (found == null) {
      throw new HiveException(type.getName() + " has no fitting method " + name);
    }
    return found;
  }

  @Override
  public AggregationBuffer getNewAggregationBuffer() throws HiveException {
    Buffer buffer = new Buffer();
    try {
      buffer.evaluator = Task.instanceOf(type);
    } catch (ReflectiveOperationException failure) {
      throw new HiveException(failure);
    }
    reset(buffer);
    return buffer;
  }

  @Override
  public void reset(AggregationBuffer buffer) {
    ((Buffer) buffer).evaluator.init();
  }

  private static Object call(Invoker method, AggregationBuffer buffer, Object... values)
      throws HiveException {
    try {
      return method.invoke(((Buffer) buffer).evaluator, values);
    } catch (ReflectiveOperationException failure) {
      throw new HiveException(failure);
    }
  }

  @Override
  public void iterate(AggregationBuffer buffer, Object[] values) throws HiveException {
    call(input, buffer, values);
  }

  @Override
  public void merge(AggregationBuffer buffer, Object partial) throws HiveException {
    call(input, buffer, new Object[] {partial});
  }

  @Override
  public Object terminatePartial(AggregationBuffer buffer) throws HiveException {
    return call(output, buffer);
  }

  @Override
  public Object terminate(AggregationBuffer buffer) throws HiveException {
    return call(output, buffer);
  }
}
