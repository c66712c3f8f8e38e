package osmia;

import java.util.List;
import org.apache.hadoop.hive.serde2.SerDeException;
import org.apache.hadoop.hive.serde2.lazybinary.LazyBinarySerDe;
import org.apache.hadoop.hive.serde2.objectinspector.ObjectInspector;

/** Puts the records of one reply in it. */
final class RecordWriter {
  static final int MOST_RECORDS = 2048;
  private static final int ENOUGH_BYTES = 4 << 20;

  private final Channel channel;
  private final int[] marks = new int[MOST_RECORDS + 1];
  private int count;

  RecordWriter(Channel channel) {
    this.channel = channel;
    marks[0] = channel.reply.getLength();
  }

  boolean isFull() {
    return count == MOST_RECORDS || channel.reply.getLength() > ENOUGH_BYTES;
  }

  void addRow(Object[] fields, List<ObjectInspector> inspectors) throws SerDeException {
    LazyBinarySerDe.serializeStruct(channel.reply, fields, inspectors);
    endRecord();
  }

  void addValue(Object field, ObjectInspector inspector) throws SerDeException {
    // A row of one field: whether it is there, and then it.
    channel.reply.write(field == null ? 0 : 1);
    LazyBinarySerDe.serialize(channel.reply, field, inspector, false, null);
    endRecord();
  }

  void addBytes(byte[] bytes, int length) {
    channel.reply.write(bytes, 0, length);
    endRecord();
  }

  private void endRecord() {
    channel.reply.write(0);
    marks[++count] = channel.reply.getLength();
  }

  void finish() {
    channel.reply.reserve(-channel.reply.getLength() & 3);
    for (int i = 0; i <= count; i++) {
      channel.writeInt(marks[i]);
    }
    channel.writeInt(count);
  }
}
