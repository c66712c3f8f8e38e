package osmia;

import java.io.IOException;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Queue;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.io.Writable;
import org.apache.hadoop.mapred.FileInputFormat;
import org.apache.hadoop.mapred.InputFormat;
import org.apache.hadoop.mapred.InputSplit;
import org.apache.hadoop.mapred.JobConf;
import org.apache.hadoop.mapred.RecordReader;
import org.apache.hadoop.mapred.Reporter;
import org.apache.hadoop.util.ReflectionUtils;

/** The values that an InputFormat finds in one file after another. */
final class InputFiles {
  private final JobConf job;
  private final String formatName;
  private final Queue<InputSplit> splits = new ArrayDeque<>();
  private InputFormat<Object, Writable> format;
  private RecordReader<Object, Writable> reader;
  private Object key;
  private Writable value;

  InputFiles(JobConf job, String formatName) {
    this.job = job;
    this.formatName = formatName;
  }

  @SuppressWarnings("unchecked")
  void open(String location) throws Exception {
    release();
    format = (InputFormat<Object, Writable>) ReflectionUtils.newInstance(Task.load(formatName), job);
    // Hadoop takes the path as a pattern.
    FileInputFormat.setInputPaths(job, new Path(location.replaceAll("[\\\\*?\\[\\]{}]", "\\\\$0")));
    splits.addAll(Arrays.asList(format.getSplits(job, 1)));
  }

  /** Null at the end of the file. */
  Writable next() throws IOException {
    while (reader == null || !reader.next(key, value)) {
      if (reader != null) {
        reader.close();
        reader = null;
      }
      if (splits.isEmpty()) {
        return null;
      }
      reader = format.getRecordReader(splits.remove(), job, Reporter.NULL);
      key = reader.createKey();
      value = reader.createValue();
    }
    return value;
  }

  void release() {
    try {
      if (reader != null) {
        reader.close();
      }
    } catch (IOException ignored) {
      // The rest of its rows were not wanted.
    }
    reader = null;
    splits.clear();
  }
}
