package osmia;

import java.io.IOException;
import org.apache.hadoop.hive.ql.exec.UDF;
import org.apache.hadoop.hive.ql.udf.generic.GenericUDF;
import org.apache.hadoop.hive.ql.udf.generic.GenericUDF.DeferredObject;
import org.apache.hadoop.hive.serde2.objectinspector.ObjectInspector;

/** A UDF or a GenericUDF. */
final class ScalarTask extends FunctionTask {
  private final Object function;
  private final ObjectInspector result;
  private final DeferredObject[] deferred;
  private Invoker invoker;
  private Object[] values;

  ScalarTask(Channel channel) throws Exception {
    super(channel);
    function = instanceOf(userClass);
    deferred = new DeferredObject[inspectors.length];
    for (int i = 0; i < deferred.length; i++) {
      deferred[i] = defer(i);
    }
    if (function instanceof UDF) {
      invoker =
          new Invoker(
              ((UDF) function).getResolver().getEvalMethod(arguments.type.getAllStructFieldTypeInfos()),
              inspectors);
      result = invoker.result();
    } else {
      configure(function, ((GenericUDF) function)::configure);
      result = ((GenericUDF) function).initialize(inspectors);
    }
    describe(result);
  }

  private DeferredObject defer(int index) {
    return new DeferredObject() {
      @Override
      public void prepare(int version) {}

      @Override
      public Object get() {
        return values[index];
      }
    };
  }

  @Override
  void serve(String verb) throws Exception {
    RecordWriter results = new RecordWriter(channel);
    for (Records records = new Records(channel); records.next(); ) {
      values = readArguments(records);
      results.addValue(
          invoker != null
              ? invoker.invoke(function, values)
              : ((GenericUDF) function).evaluate(deferred),
          result);
    }
    results.finish();
  }

  @Override
  void release() {
    try {
      if (function instanceof GenericUDF) {
        ((GenericUDF) function).close();
      }
    } catch (IOException ignored) {
      // As in Hive: its rows have all been given.
    }
  }
}
