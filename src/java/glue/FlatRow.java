package osmia;

import java.util.Arrays;
import java.util.List;
import org.apache.hadoop.hive.serde2.io.DoubleWritable;
import org.apache.hadoop.hive.serde2.typeinfo.TypeInfo;
import org.apache.hadoop.io.IntWritable;
import org.apache.hadoop.io.LongWritable;
import org.apache.hadoop.io.Text;

/** Decodes rows of the commonest types in one pass, to the objects that LazyBinaryStruct gives. */
final class FlatRow {
  private static final List<String> TYPES = Arrays.asList("string", "int", "bigint", "double");

  private final Object[] holders;
  private byte[] data;
  private int place;

  private FlatRow(Object[] holders) {
    this.holders = holders;
  }

  /** Null if one of the types is another. */
  static FlatRow of(List<TypeInfo> types) {
    Object[] holders = new Object[types.size()];
    for (int i = 0; i < holders.length; i++) {
      int kind = TYPES.indexOf(types.get(i).getTypeName());
      if (kind < 0) {
        return null;
      }
      holders[i] =
          new Object[] {new Text(), new IntWritable(), new LongWritable(), new DoubleWritable()}[kind];
    }
    return new FlatRow(holders);
  }

  /** Before each eight fields is a byte with a bit for each that is not NULL. */
  void read(byte[] record, int start, Object[] fields) {
    data = record;
    place = start;
    int flags = 0;
    for (int i = 0; i < holders.length; i++, flags >>= 1) {
      if (i % 8 == 0) {
        flags = data[place++];
      }
      fields[i] = (flags & 1) == 0 ? null : fill(holders[i]);
    }
  }

  private Object fill(Object holder) {
    if (holder instanceof Text) {
      int length = (int) readVariable();
      ((Text) holder).set(data, place, length);
      place += length;
    } else if (holder instanceof IntWritable) {
      ((IntWritable) holder).set((int) readVariable());
    } else if (holder instanceof LongWritable) {
      ((LongWritable) holder).set(readVariable());
    } else {
      ((DoubleWritable) holder).set(Double.longBitsToDouble(readFixed(8)));
    }
    return holder;
  }

  /** Hadoop's VLong: the first byte is a small number, or gives the sign and the length. */
  private long readVariable() {
    int first = data[place++];
    if (first >= -112) {
      return first;
    }
    return first >= -120 ? readFixed(-112 - first) : ~readFixed(-120 - first);
  }

  private long readFixed(int length) {
    long number = 0;
    for (int end = place + length; place < end; place++) {
      number = number << 8 | data[place] & 0xff;
    }
    return number;
  }
}
