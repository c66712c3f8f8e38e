package example;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.apache.hadoop.hive.ql.exec.MapredContext;
import org.apache.hadoop.hive.ql.exec.UDFArgumentException;
import org.apache.hadoop.hive.ql.metadata.HiveException;
import org.apache.hadoop.hive.ql.udf.generic.AbstractGenericUDAFResolver;
import org.apache.hadoop.hive.ql.udf.generic.GenericUDAFEvaluator;
import org.apache.hadoop.hive.ql.udf.generic.GenericUDF;
import org.apache.hadoop.hive.ql.udf.generic.GenericUDTF;
import org.apache.hadoop.hive.serde2.objectinspector.ConstantObjectInspector;
import org.apache.hadoop.hive.serde2.objectinspector.ListObjectInspector;
import org.apache.hadoop.hive.serde2.objectinspector.ObjectInspector;
import org.apache.hadoop.hive.serde2.objectinspector.ObjectInspectorFactory;
import org.apache.hadoop.hive.serde2.objectinspector.PrimitiveObjectInspector;
import org.apache.hadoop.hive.serde2.objectinspector.StructObjectInspector;
import org.apache.hadoop.hive.serde2.objectinspector.primitive.PrimitiveObjectInspectorFactory;
import org.apache.hadoop.hive.serde2.objectinspector.primitive.PrimitiveObjectInspectorUtils;
import org.apache.hadoop.hive.serde2.typeinfo.TypeInfo;

/** Functions of the kinds that work through object inspectors. */
@SuppressWarnings("deprecation")
public class Generic {
  private static final ObjectInspector STRING =
      PrimitiveObjectInspectorFactory.javaStringObjectInspector;

  private static String text(Object value, ObjectInspector inspector) {
    return PrimitiveObjectInspectorUtils.getString(value, (PrimitiveObjectInspector) inspector);
  }

  /** Gives its first argument, of any type, in a struct whose field the second one names. */
  public static class Wrap extends GenericUDF {
    public ObjectInspector initialize(ObjectInspector[] arguments) throws UDFArgumentException {
      if (!(arguments[1] instanceof ConstantObjectInspector)) {
        throw new UDFArgumentException("the name must be a constant");
      }
      String name = ((ConstantObjectInspector) arguments[1]).getWritableConstantValue().toString();
      return ObjectInspectorFactory.getStandardStructObjectInspector(
          Arrays.asList(name), Arrays.asList(arguments[0]));
    }

    public Object evaluate(DeferredObject[] arguments) throws HiveException {
      return new Object[] {arguments[0].get()};
    }

    public String getDisplayString(String[] children) {
      return "wrap";
    }
  }

  public static class Setting extends GenericUDF {
    private String value;

    public void configure(MapredContext context) {
      value = context.getJobConf().get("example.setting");
    }

    public ObjectInspector initialize(ObjectInspector[] arguments) {
      return STRING;
    }

    public Object evaluate(DeferredObject[] arguments) {
      return value;
    }

    public String getDisplayString(String[] children) {
      return "setting";
    }
  }

  /** A row for each word and, as it closes, one with their number. */
  public static class Words extends GenericUDTF {
    private ObjectInspector input;
    private int count;

    public StructObjectInspector initialize(ObjectInspector[] arguments) {
      input = arguments[0];
      return ObjectInspectorFactory.getStandardStructObjectInspector(
          Arrays.asList("word", "place"),
          Arrays.asList(STRING, PrimitiveObjectInspectorFactory.javaIntObjectInspector));
    }

    public void process(Object[] values) throws HiveException {
      Object[] row = new Object[2];
      for (String word : values[0] == null ? new String[0] : text(values[0], input).split(" ")) {
        row[0] = word;
        row[1] = ++count;
        forward(row);
      }
    }

    public void close() throws HiveException {
      forward(new Object[] {"total", count});
    }
  }

  /** Joins the values in the order that they come. */
  public static class Chain extends AbstractGenericUDAFResolver {
    public GenericUDAFEvaluator getEvaluator(TypeInfo[] types) {
      return new ChainEvaluator();
    }
  }

  /** The same, for a window alone. */
  public static class WholeChain extends AbstractGenericUDAFResolver {
    public GenericUDAFEvaluator getEvaluator(TypeInfo[] types) {
      return new WholeChainEvaluator();
    }
  }

  public static class WholeChainEvaluator extends ChainEvaluator {
    public ObjectInspector init(Mode mode, ObjectInspector[] arguments) throws HiveException {
      if (mode != Mode.COMPLETE) {
        throw new HiveException("only COMPLETE will do");
      }
      return super.init(mode, arguments);
    }
  }

  /** For a window alone too, but it does not say so: it merges nothing. */
  public static class QuietChain extends AbstractGenericUDAFResolver {
    public GenericUDAFEvaluator getEvaluator(TypeInfo[] types) {
      return new QuietChainEvaluator();
    }
  }

  public static class QuietChainEvaluator extends ChainEvaluator {
    public void merge(AggregationBuffer buffer, Object partial) {}
  }

  /** Forwards its list, and then a new one under the same inspector. */
  public static class Tails extends GenericUDTF {
    private ListObjectInspector input;

    public StructObjectInspector initialize(ObjectInspector[] arguments) {
      input = (ListObjectInspector) arguments[0];
      return ObjectInspectorFactory.getStandardStructObjectInspector(
          Arrays.asList("tail"), Arrays.<ObjectInspector>asList(input));
    }

    public void process(Object[] values) throws HiveException {
      List<?> list = input.getList(values[0]);
      forward(new Object[] {values[0]});
      forward(new Object[] {new ArrayList<>(list.subList(1, list.size()))});
    }

    public void close() {}
  }

  public static class ChainEvaluator extends GenericUDAFEvaluator {
    private ObjectInspector input;

    static class Links extends AbstractAggregationBuffer {
      final List<String> values = new ArrayList<>();
    }

    public ObjectInspector init(Mode mode, ObjectInspector[] arguments) throws HiveException {
      super.init(mode, arguments);
      input = arguments[0];
      return mode == Mode.PARTIAL1 || mode == Mode.PARTIAL2
          ? ObjectInspectorFactory.getStandardListObjectInspector(STRING)
          : STRING;
    }

    public AggregationBuffer getNewAggregationBuffer() {
      return new Links();
    }

    public void reset(AggregationBuffer buffer) {
      ((Links) buffer).values.clear();
    }

    public void iterate(AggregationBuffer buffer, Object[] values) {
      ((Links) buffer).values.add(text(values[0], input));
    }

    public Object terminatePartial(AggregationBuffer buffer) {
      return ((Links) buffer).values;
    }

    public void merge(AggregationBuffer buffer, Object partial) {
      ListObjectInspector list = (ListObjectInspector) input;
      for (Object value : list.getList(partial)) {
        ((Links) buffer).values.add(text(value, list.getListElementObjectInspector()));
      }
    }

    public Object terminate(AggregationBuffer buffer) {
      return String.join(">", ((Links) buffer).values);
    }
  }
}
