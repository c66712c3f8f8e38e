package osmia;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.apache.hadoop.hive.ql.udf.generic.GenericUDTF;
import org.apache.hadoop.hive.serde2.objectinspector.ObjectInspector;
import org.apache.hadoop.hive.serde2.objectinspector.ObjectInspectorFactory;

/** A GenericUDTF. Its result for a row is the list of what it forwards. */
final class TableTask extends FunctionTask {
  private final GenericUDTF function;
  private final List<Object> forwarded = new ArrayList<>();
  private final ObjectInspector result;

  TableTask(Channel channel) throws Exception {
    super(channel);
    function = (GenericUDTF) instanceOf(userClass);
    configure(function, function::configure);
    ObjectInspector row =
        function.initialize(
            ObjectInspectorFactory.getStandardStructObjectInspector(
                arguments.type.getAllStructFieldNames(), Arrays.asList(inspectors)));
    function.setCollector(values -> forwarded.add(copyOf(values, row)));
    result = ObjectInspectorFactory.getStandardListObjectInspector(inspectorOfCopy(row));
    describe(result);
  }

  @Override
  void serve(String verb) throws Exception {
    RecordWriter results = new RecordWriter(channel);
    for (Records records = new Records(channel); records.next(); forwarded.clear()) {
      if (verb.equals("close")) {
        function.close();
      } else {
        function.process(readArguments(records));
      }
      results.addValue(forwarded, result);
    }
    results.finish();
  }
}
