package osmia;

import java.util.ArrayList;
import java.util.List;
import org.apache.hadoop.hive.serde2.lazy.ByteArrayRef;
import org.apache.hadoop.hive.serde2.lazybinary.LazyBinaryFactory;
import org.apache.hadoop.hive.serde2.lazybinary.LazyBinaryStruct;
import org.apache.hadoop.hive.serde2.lazybinary.LazyBinaryUtils;
import org.apache.hadoop.hive.serde2.objectinspector.ObjectInspector;
import org.apache.hadoop.hive.serde2.objectinspector.StructObjectInspector;
import org.apache.hadoop.hive.serde2.typeinfo.StructTypeInfo;
import org.apache.hadoop.hive.serde2.typeinfo.TypeInfo;
import org.apache.hadoop.hive.serde2.typeinfo.TypeInfoFactory;
import org.apache.hadoop.hive.serde2.typeinfo.TypeInfoUtils;

/** Decodes rows as LazyBinarySerDe writes them, into the objects that Hive would pass. */
final class RowReader {
  final StructTypeInfo type;
  final StructObjectInspector inspector;
  final LazyBinaryStruct row;
  private final FlatRow flat;
  private final Object[] fields;
  private final ByteArrayRef bytes = new ByteArrayRef();

  RowReader(List<String> names, List<TypeInfo> types) {
    type = (StructTypeInfo) TypeInfoFactory.getStructTypeInfo(names, types);
    inspector =
        (StructObjectInspector) LazyBinaryUtils.getLazyBinaryObjectInspectorFromTypeInfo(type);
    row = (LazyBinaryStruct) LazyBinaryFactory.createLazyBinaryObject(inspector);
    fields = new Object[types.size()];
    flat = FlatRow.of(types);
  }

  /** For the names and types that come next in the request. */
  static RowReader of(Channel channel) {
    List<String> names = channel.readTexts();
    List<TypeInfo> types = new ArrayList<>();
    for (String name : channel.readTexts()) {
      types.add(TypeInfoUtils.getTypeInfoFromTypeString(name));
    }
    return new RowReader(names, types);
  }

  ObjectInspector[] fieldInspectors() {
    ObjectInspector[] inspectors = new ObjectInspector[fields.length];
    for (int i = 0; i < inspectors.length; i++) {
      inspectors[i] = inspector.getAllStructFieldRefs().get(i).getFieldObjectInspector();
    }
    return inspectors;
  }

  /** The array, and the objects in it, are used again for the next row. */
  Object[] read(byte[] data, int start, int length) {
    if (fields.length > 0) {
      bytes.setData(data);
      row.init(bytes, start, length);
    }
    for (int i = 0; i < fields.length; i++) {
      fields[i] = row.getField(i);
    }
    return fields;
  }

  /** As `read`, but it need not fill `row`. */
  Object[] readFields(byte[] data, int start, int length) {
    if (flat == null) {
      return read(data, start, length);
    }
    flat.read(data, start, fields);
    return fields;
  }

  Object[] read(Records records) {
    return read(records.data, records.start, records.end - records.start);
  }
}
