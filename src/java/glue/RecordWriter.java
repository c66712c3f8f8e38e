package osmia;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import java.util.List;
import org.apache.hadoop.hive.serde2.SerDeException;
import org.apache.hadoop.hive.serde2.lazybinary.LazyBinarySerDe;
import org.apache.hadoop.hive.serde2.lazybinary.LazyBinaryUtils;
import org.apache.hadoop.hive.serde2.objectinspector.ObjectInspector;
import org.apache.hadoop.hive.serde2.objectinspector.primitive.JavaStringObjectInspector;
import org.apache.hadoop.hive.serde2.objectinspector.primitive.WritableStringObjectInspector;
import org.apache.hadoop.io.Text;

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
    // Strings are common, and the JIT is slow to compile the method that takes every type.
    if (field instanceof Text && inspector instanceof WritableStringObjectInspector) {
      writeString(((Text) field).getBytes(), ((Text) field).getLength());
    } else if (field instanceof String && inspector instanceof JavaStringObjectInspector) {
      byte[] bytes = ((String) field).getBytes(StandardCharsets.UTF_8);
      writeString(bytes, bytes.length);
    } else {
      LazyBinarySerDe.serialize(channel.reply, field, inspector, false, null);
    }
    endRecord();
  }

  private void writeString(byte[] bytes, int length) {
    if (length <= Byte.MAX_VALUE) {
      channel.reply.write(length);
    } else {
      LazyBinaryUtils.writeVInt(channel.reply, length);
    }
    channel.reply.write(bytes, 0, length);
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
    ByteBuffer bytes = ByteBuffer.allocate(4 * (count + 1)).order(ByteOrder.LITTLE_ENDIAN);
    bytes.asIntBuffer().put(marks, 0, count + 1);
    channel.reply.write(bytes.array(), 0, bytes.capacity());
    channel.writeInt(count);
  }
}
