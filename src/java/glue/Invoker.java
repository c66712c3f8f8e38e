package osmia;

import java.lang.reflect.Method;
import org.apache.hadoop.hive.ql.exec.UDFArgumentException;
import org.apache.hadoop.hive.ql.udf.generic.GenericUDFUtils.ConversionHelper;
import org.apache.hadoop.hive.serde2.objectinspector.ObjectInspector;
import org.apache.hadoop.hive.serde2.objectinspector.ObjectInspectorFactory;

/**
 * A method of a UDF or a UDAFEvaluator. Hive's own bridges to these load every function that Hive
 * has, which takes seconds.
 */
final class Invoker {
  private final Method method;
  private final ConversionHelper conversion;

  Invoker(Method method, ObjectInspector... arguments) throws UDFArgumentException {
    this.method = method;
    method.setAccessible(true);
    conversion = new ConversionHelper(method, arguments);
  }

  ObjectInspector result() {
    return ObjectInspectorFactory.getReflectionObjectInspector(
        method.getGenericReturnType(), ObjectInspectorFactory.ObjectInspectorOptions.JAVA);
  }

  Object invoke(Object target, Object... arguments) throws ReflectiveOperationException {
    return method.invoke(target, conversion.convertIfNecessary(arguments));
  }
}
