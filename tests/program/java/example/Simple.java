package example;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import org.apache.hadoop.hive.ql.exec.UDAF;
import org.apache.hadoop.hive.ql.exec.UDAFEvaluator;
import org.apache.hadoop.hive.ql.exec.UDF;
import org.apache.hadoop.hive.ql.udf.UDFType;
import org.apache.hadoop.io.IntWritable;
import org.apache.hadoop.io.Text;

/** Functions of the kinds that Hive finds methods in by reflection. */
@SuppressWarnings("deprecation")
public class Simple {
  public static class Overloaded extends UDF {
    public String evaluate(Integer value) {
      return "int " + value;
    }

    public String evaluate(Double value) {
      return "double " + value;
    }

    public Text evaluate(Text value) {
      return value == null ? null : new Text("text " + value);
    }

    public IntWritable evaluate(List<String> list, Map<String, Integer> map) {
      return list == null || map == null ? null : new IntWritable(list.size() + map.size());
    }
  }

  public static class Gather extends UDF {
    public List<String> evaluate(String... words) {
      return Arrays.asList(words);
    }
  }

  /** Remembers rows without saying so, as many do. */
  public static class Rank extends UDF {
    private String last;
    private int rank;

    public int evaluate(String key) {
      rank = key.equals(last) ? rank + 1 : 1;
      last = key;
      return rank;
    }
  }

  @UDFType(deterministic = false, stateful = true)
  public static class Sequence extends UDF {
    private long count;

    public long evaluate() {
      return ++count;
    }
  }

  public static class Misbehave extends UDF {
    public String evaluate(String how) throws IOException, InterruptedException {
      System.out.println("about to " + how);
      if (how.equals("throw")) {
        throw new IllegalStateException("no such visitor");
      } else if (how.equals("exit")) {
        System.exit(7);
      } else if (how.startsWith("/")) {
        new File(how).createNewFile();
        Thread.sleep(1000000);
      }
      return how.startsWith("./") ? Files.readAllLines(new File(how).toPath()).get(0) : how;
    }
  }

  public static class Mean extends UDAF {
    public static class State {
      private long count;
      private double sum;
    }

    public static class Evaluator implements UDAFEvaluator {
      private State state = new State();

      public void init() {
        state = new State();
      }

      public boolean iterate(Double value) {
        state.sum += value == null ? 0 : value;
        state.count += value == null ? 0 : 1;
        return true;
      }

      public State terminatePartial() {
        return state.count == 0 ? null : state;
      }

      public boolean merge(State other) {
        state.sum += other == null ? 0 : other.sum;
        state.count += other == null ? 0 : other.count;
        return true;
      }

      public Double terminate() {
        return state.count == 0 ? null : state.sum / state.count;
      }
    }
  }
}
