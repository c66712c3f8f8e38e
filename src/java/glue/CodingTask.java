package osmia;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Properties;
import java.util.stream.Collectors;
import org.apache.hadoop.hive.serde2.objectinspector.ObjectInspector;
import org.apache.hadoop.hive.serde2.objectinspector.ObjectInspectorConverters;
import org.apache.hadoop.hive.serde2.objectinspector.ObjectInspectorConverters.Converter;
import org.apache.hadoop.hive.serde2.objectinspector.StructField;
import org.apache.hadoop.hive.serde2.objectinspector.StructObjectInspector;
import org.apache.hadoop.hive.serde2.typeinfo.TypeInfo;
import org.apache.hadoop.hive.serde2.typeinfo.TypeInfoUtils;
import org.apache.hadoop.mapred.JobConf;

/** Users' code that turns stored bytes into a table's rows, and back. */
abstract class CodingTask extends Task {
  final RowReader rows;
  final Properties properties;
  final JobConf job = makeJob();
  private final List<ObjectInspector> wanted = new ArrayList<>();
  private final List<Converter> converters = new ArrayList<>();
  private StructObjectInspector given;

  CodingTask(Channel channel) throws ClassNotFoundException {
    super(channel);
    rows = RowReader.of(channel);
    properties = readProperties();
    List<TypeInfo> types = rows.type.getAllStructFieldTypeInfos();
    properties.putIfAbsent("columns", String.join(",", rows.type.getAllStructFieldNames()));
    properties.putIfAbsent(
        "columns.types", types.stream().map(TypeInfo::getTypeName).collect(Collectors.joining(":")));
    properties.putIfAbsent("serialization.format", "1");
    properties.forEach((key, value) -> job.set((String) key, (String) value));
  }

  /** Says what the decoded rows look like. Their types may differ from those that were declared. */
  final void expectRowsOf(ObjectInspector inspector) {
    given = (StructObjectInspector) inspector;
    List<? extends StructField> fields = given.getAllStructFieldRefs();
    for (TypeInfo type : rows.type.getAllStructFieldTypeInfos()) {
      if (converters.size() == fields.size()) {
        throw new IllegalArgumentException("it gives only " + fields.size() + " columns");
      }
      ObjectInspector field = fields.get(converters.size()).getFieldObjectInspector();
      wanted.add(
          type.getTypeName().equals(field.getTypeName())
              ? field
              : TypeInfoUtils.getStandardWritableObjectInspectorFromTypeInfo(type));
      converters.add(ObjectInspectorConverters.getConverter(field, wanted.get(wanted.size() - 1)));
    }
    channel.writeText(given.getTypeName());
  }

  final void addRow(RecordWriter results, Object row) throws Exception {
    Object[] values = new Object[converters.size()];
    List<? extends StructField> fields = given.getAllStructFieldRefs();
    for (int i = 0; row != null && i < values.length; i++) {
      values[i] = converters.get(i).convert(given.getStructFieldData(row, fields.get(i)));
    }
    results.addRow(values, wanted);
  }

  abstract Object decode(byte[] record) throws Exception;

  /** Adds the record for the row that `rows` has just read. */
  abstract void encode(RecordWriter results) throws Exception;

  @Override
  void serve(String verb) throws Exception {
    RecordWriter results = new RecordWriter(channel);
    for (Records records = new Records(channel); records.next(); ) {
      if (verb.equals("decode")) {
        addRow(results, decode(Arrays.copyOfRange(records.data, records.start, records.end)));
      } else {
        rows.read(records);
        encode(results);
      }
    }
    results.finish();
  }
}
