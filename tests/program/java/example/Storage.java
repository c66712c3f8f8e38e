package example;

import java.io.IOException;
import java.util.Arrays;
import java.util.Properties;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FSDataOutputStream;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.hive.ql.exec.FileSinkOperator.RecordWriter;
import org.apache.hadoop.hive.ql.io.HiveIgnoreKeyTextOutputFormat;
import org.apache.hadoop.hive.serde2.AbstractSerDe;
import org.apache.hadoop.hive.serde2.SerDeStats;
import org.apache.hadoop.hive.serde2.objectinspector.ObjectInspector;
import org.apache.hadoop.hive.serde2.objectinspector.ObjectInspectorFactory;
import org.apache.hadoop.hive.serde2.objectinspector.StructObjectInspector;
import org.apache.hadoop.hive.serde2.objectinspector.primitive.PrimitiveObjectInspectorFactory;
import org.apache.hadoop.io.LongWritable;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.io.Writable;
import org.apache.hadoop.mapred.FileSplit;
import org.apache.hadoop.mapred.InputSplit;
import org.apache.hadoop.mapred.JobConf;
import org.apache.hadoop.mapred.LineRecordReader;
import org.apache.hadoop.mapred.RecordReader;
import org.apache.hadoop.mapred.Reporter;
import org.apache.hadoop.mapred.TextInputFormat;
import org.apache.hadoop.util.Progressable;

/** A SerDe of a name and a count, and files whose records end in a tilde. */
public class Storage {
  public static class Tally extends AbstractSerDe {
    private String mark;

    public void initialize(Configuration job, Properties table, Properties partition) {
      mark = table.getProperty("tally.mark");
    }

    public ObjectInspector getObjectInspector() {
      return ObjectInspectorFactory.getStandardStructObjectInspector(
          Arrays.asList("name", "count"),
          Arrays.asList(
              PrimitiveObjectInspectorFactory.javaStringObjectInspector,
              PrimitiveObjectInspectorFactory.javaIntObjectInspector));
    }

    public Object deserialize(Writable record) {
      String[] parts = record.toString().split(":", -1);
      return Arrays.asList(parts[0], parts[1].length());
    }

    public Class<? extends Writable> getSerializedClass() {
      return Text.class;
    }

    public Writable serialize(Object row, ObjectInspector inspector) {
      Object[] fields = ((StructObjectInspector) inspector).getStructFieldsDataAsList(row).toArray();
      char[] marks = new char[Integer.parseInt(fields[1].toString())];
      Arrays.fill(marks, mark.charAt(0));
      return new Text(fields[0] + ":" + new String(marks));
    }

    public SerDeStats getSerDeStats() {
      return null;
    }
  }

  public static class TildeInput extends TextInputFormat {
    public RecordReader<LongWritable, Text> getRecordReader(
        InputSplit split, JobConf job, Reporter reporter) throws IOException {
      return new LineRecordReader(job, (FileSplit) split, new byte[] {'~'});
    }
  }

  public static class TildeOutput extends HiveIgnoreKeyTextOutputFormat<Text, Text> {
    public RecordWriter getHiveRecordWriter(
        JobConf job,
        Path path,
        Class<? extends Writable> recordClass,
        boolean isCompressed,
        Properties table,
        Progressable progress)
        throws IOException {
      FSDataOutputStream file = path.getFileSystem(job).create(path);
      return new RecordWriter() {
        public void write(Writable record) throws IOException {
          file.write((record + "~").getBytes("UTF-8"));
        }

        public void close(boolean aborts) throws IOException {
          file.close();
        }
      };
    }
  }
}
