package osmia;

import java.lang.reflect.Method;
import java.util.Properties;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hive.serde2.AbstractSerDe;
import org.apache.hadoop.hive.serde2.Deserializer;
import org.apache.hadoop.hive.serde2.Serializer;
import org.apache.hadoop.io.BinaryComparable;
import org.apache.hadoop.io.BytesWritable;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.io.Writable;

/** A SerDe, over Osmia's records or over the files of an InputFormat and an OutputFormat. */
final class StorageTask extends CodingTask {
  private final Deserializer serde;
  private final InputFiles input;
  private final OutputFiles output;

  StorageTask(Channel channel) throws Exception {
    super(channel);
    serde = (Deserializer) instanceOf(userClass);
    initialize();
    input = new InputFiles(job, properties.getProperty("file.inputformat"));
    output = new OutputFiles(job, properties);
    expectRowsOf(serde.getObjectInspector());
  }

  /** Hive 4 no longer calls the method that a SerDe for an earlier Hive overrides. */
  private void initialize() throws Exception {
    Method older = findOlderInitializer(userClass);
    if (serde instanceof AbstractSerDe) {
      ((AbstractSerDe) serde).initialize(job, properties, null);
    }
    if (older != null
        && !(serde instanceof AbstractSerDe && findOlderInitializer(AbstractSerDe.class) != null)) {
      older.invoke(serde, job, properties);
    }
  }

  private static Method findOlderInitializer(Class<?> type) {
    try {
      return type.getMethod("initialize", Configuration.class, Properties.class);
    } catch (NoSuchMethodException absent) {
      return null;
    }
  }

  private Class<? extends Writable> recordClass() {
    return serde instanceof Serializer ? ((Serializer) serde).getSerializedClass() : Text.class;
  }

  private Writable serialize() throws Exception {
    return ((Serializer) serde).serialize(rows.row, rows.inspector);
  }

  @Override
  Object decode(byte[] record) throws Exception {
    return serde.deserialize(
        recordClass() == BytesWritable.class ? new BytesWritable(record) : new Text(record));
  }

  @Override
  void encode(RecordWriter results) throws Exception {
    BinaryComparable record = (BinaryComparable) serialize();
    results.addBytes(record.getBytes(), record.getLength());
  }

  @Override
  void serve(String verb) throws Exception {
    if (verb.equals("open")) {
      input.open(channel.readText());
    } else if (verb.equals("read")) {
      read();
    } else if (verb.equals("write")) {
      write(channel.readText());
    } else if (verb.equals("close")) {
      output.close(channel.readText(), recordClass());
    } else {
      super.serve(verb);
    }
  }

  private void read() throws Exception {
    RecordWriter results = new RecordWriter(channel);
    for (Writable record; !results.isFull() && (record = input.next()) != null; ) {
      addRow(results, serde.deserialize(record));
    }
    results.finish();
  }

  private void write(String path) throws Exception {
    for (Records records = new Records(channel); records.next(); ) {
      rows.read(records);
      output.writerOf(path, recordClass()).write(serialize());
    }
  }

  @Override
  void release() {
    input.release();
    output.release();
  }
}
