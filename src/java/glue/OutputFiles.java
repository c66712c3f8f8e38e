package osmia;

import java.io.IOException;
import java.util.HashMap;
import java.util.Map;
import java.util.Properties;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.fs.RawLocalFileSystem;
import org.apache.hadoop.hive.ql.exec.FileSinkOperator.RecordWriter;
import org.apache.hadoop.hive.ql.io.HiveOutputFormat;
import org.apache.hadoop.io.Writable;
import org.apache.hadoop.mapred.JobConf;
import org.apache.hadoop.mapred.Reporter;
import org.apache.hadoop.util.ReflectionUtils;

/** The local files that an OutputFormat is writing, which Osmia copies to their places. */
final class OutputFiles {
  private final JobConf job;
  private final Properties properties;
  private final Map<String, RecordWriter> writers = new HashMap<>();

  OutputFiles(JobConf job, Properties properties) {
    this.job = job;
    this.properties = properties;
    // The usual one leaves a checksum file beside each.
    job.setClass("fs.file.impl", RawLocalFileSystem.class, org.apache.hadoop.fs.FileSystem.class);
  }

  RecordWriter writerOf(String path, Class<? extends Writable> recordClass) throws Exception {
    RecordWriter writer = writers.get(path);
    if (writer == null) {
      Class<?> type = Task.load(properties.getProperty("file.outputformat"));
      HiveOutputFormat<?, ?> format = (HiveOutputFormat<?, ?>) ReflectionUtils.newInstance(type, job);
      writer =
          format.getHiveRecordWriter(
              job, new Path("file:" + path), recordClass, false, properties, Reporter.NULL);
      writers.put(path, writer);
    }
    return writer;
  }

  void close(String path, Class<? extends Writable> recordClass) throws Exception {
    writerOf(path, recordClass).close(false);
    writers.remove(path);
  }

  void release() {
    for (RecordWriter writer : writers.values()) {
      try {
        writer.close(true);
      } catch (IOException ignored) {
        // The statement has failed already.
      }
    }
  }
}
