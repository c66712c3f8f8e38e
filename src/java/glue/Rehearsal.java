package osmia;

import java.util.Arrays;
import java.util.List;
import org.apache.hadoop.hive.ql.exec.UDAF;
import org.apache.hadoop.hive.ql.exec.UDAFEvaluator;
import org.apache.hadoop.hive.ql.exec.UDF;
import org.apache.hadoop.hive.ql.udf.UDFType;
import org.apache.hadoop.hive.ql.udf.generic.GenericUDAFEvaluator.Mode;
import org.apache.hadoop.hive.serde2.objectinspector.ObjectInspector;
import org.apache.hadoop.hive.serde2.objectinspector.ObjectInspectorUtils;
import org.apache.hadoop.hive.serde2.typeinfo.TypeInfo;
import org.apache.hadoop.hive.serde2.typeinfo.TypeInfoUtils;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.util.ReflectionUtils;

/** Loads the classes that most functions need, so that the JVM can archive them as it ends. */
@SuppressWarnings("deprecation")
public final class Rehearsal {
  @UDFType
  public static final class Function extends UDF {
    public String evaluate(String text) {
      return text;
    }
  }

  public static final class Aggregate extends UDAF {
    public static final class State {
      long count;
    }

    public static final class Evaluator implements UDAFEvaluator {
      public void init() {}

      public boolean iterate(String text) {
        return true;
      }

      public State terminatePartial() {
        return new State();
      }
    }
  }

  private Rehearsal() {}

  public static void run() throws Exception {
    Host.silenceLogger();
    Function.class.getAnnotation(UDFType.class).stateful();
    UserLoader.of(Arrays.asList());
    List<TypeInfo> types = TypeInfoUtils.getTypeInfosFromTypeString("string");
    ObjectInspector[] text = new RowReader(Arrays.asList("text"), types).fieldInspectors();
    ObjectInspectorUtils.getConstantObjectInspector(text[0], FunctionTask.copyOf(new Text(), text[0]));
    Invoker invoker = new Invoker(new Function().getResolver().getEvalMethod(types), text);
    new RecordWriter(new Channel("", ""))
        .addValue(invoker.invoke(new Function(), new Text()), invoker.result());
    new SimpleEvaluator(new Aggregate().getResolver().getEvaluatorClass(types), types)
        .init(Mode.PARTIAL1, text);
    ReflectionUtils.newInstance(Aggregate.State.class, null);
  }
}
