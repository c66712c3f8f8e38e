package osmia;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.hadoop.hive.ql.exec.UDAF;
import org.apache.hadoop.hive.ql.exec.WindowFunctionDescription;
import org.apache.hadoop.hive.ql.udf.generic.GenericUDAFEvaluator;
import org.apache.hadoop.hive.ql.udf.generic.GenericUDAFEvaluator.AggregationBuffer;
import org.apache.hadoop.hive.ql.udf.generic.GenericUDAFEvaluator.Mode;
import org.apache.hadoop.hive.ql.udf.generic.GenericUDAFResolver;
import org.apache.hadoop.hive.ql.udf.generic.GenericUDAFResolver2;
import org.apache.hadoop.hive.ql.udf.generic.SimpleGenericUDAFParameterInfo;
import org.apache.hadoop.hive.serde2.ByteStream;
import org.apache.hadoop.hive.serde2.lazybinary.LazyBinarySerDe;
import org.apache.hadoop.hive.serde2.objectinspector.ObjectInspector;
import org.apache.hadoop.hive.serde2.typeinfo.TypeInfo;
import org.apache.hadoop.hive.serde2.typeinfo.TypeInfoUtils;

/**
 * An aggregate, run as Hive's default plan runs it: a mapper's evaluator takes the rows, and a
 * reducer's merges what that serializes. Over a window, or without such stages, it keeps its rows
 * instead, and one evaluator takes them all at the end. A buffer is known by its channel's number
 * and its own.
 */
@SuppressWarnings("deprecation")
final class AggregateTask extends FunctionTask {
  private static final Map<Integer, AggregateTask> OPEN = new ConcurrentHashMap<>();

  private GenericUDAFEvaluator mapper; // or null, without stages
  private GenericUDAFEvaluator reducer;
  private List<ObjectInspector> partial;
  private RowReader partials;
  private ObjectInspector result;
  private final ByteStream.Output partialBytes = new ByteStream.Output();
  private volatile AggregationBuffer[] buffers = new AggregationBuffer[16];
  private int bufferCount;
  private int number;

  private static final class KeptRows extends ArrayList<byte[]> implements AggregationBuffer {}

  AggregateTask(Channel channel, boolean isOverWindow) throws Exception {
    super(channel);
    WindowFunctionDescription window = userClass.getAnnotation(WindowFunctionDescription.class);
    if (window != null && window.pivotResult()) {
      throw new UnsupportedOperationException("Osmia runs no Java function with pivotResult");
    }
    boolean wantsStages =
        !isOverWindow && !"false".equalsIgnoreCase(settings.getProperty("hive.map.aggr"));
    if (!wantsStages || !startStages()) {
      mapper = null;
      reducer = makeEvaluator();
      result = reducer.init(Mode.COMPLETE, inspectors);
    }
    describe(result);
  }

  /** A fault that has nothing to do with the stages shows again in the mode COMPLETE. */
  private boolean startStages() {
    try {
      mapper = makeEvaluator();
      partial = Collections.singletonList(mapper.init(Mode.PARTIAL1, inspectors));
      TypeInfo type = TypeInfoUtils.getTypeInfoFromObjectInspector(partial.get(0));
      partials = new RowReader(Collections.singletonList("partial"), Collections.singletonList(type));
      reducer = makeEvaluator();
      result = reducer.init(Mode.FINAL, partials.fieldInspectors());
      return canMerge();
    } catch (Exception refusal) {
      return false;
    }
  }

  private boolean canMerge() {
    try {
      merge(reducer.getNewAggregationBuffer(), mapper.getNewAggregationBuffer());
      return true;
    } catch (Exception failure) {
      // That is what an aggregate throws that merely expects to have seen a row.
      return Channel.innermostCause(failure) instanceof NullPointerException;
    }
  }

  private GenericUDAFEvaluator makeEvaluator() throws Exception {
    Object resolver = instanceOf(userClass);
    List<TypeInfo> types = arguments.type.getAllStructFieldTypeInfos();
    if (resolver instanceof UDAF) {
      return new SimpleEvaluator(((UDAF) resolver).getResolver().getEvaluatorClass(types), types);
    }
    GenericUDAFEvaluator evaluator =
        resolver instanceof GenericUDAFResolver2
            ? ((GenericUDAFResolver2) resolver)
                .getEvaluator(new SimpleGenericUDAFParameterInfo(inspectors, false, false, false))
            : ((GenericUDAFResolver) resolver).getEvaluator(types.toArray(new TypeInfo[0]));
    configure(evaluator, evaluator::configure);
    return evaluator;
  }

  @Override
  void serve(String verb) throws Exception {
    number = channel.request.getInt();
    OPEN.put(number, this);
    if (verb.equals("update")) {
      addBuffers(channel.request.getInt());
      update();
    } else {
      finish();
    }
  }

  private void addBuffers(int total) throws Exception {
    AggregationBuffer[] grown =
        total > buffers.length ? Arrays.copyOf(buffers, total + total / 2) : buffers;
    while (bufferCount < total) {
      grown[bufferCount++] = mapper == null ? new KeptRows() : mapper.getNewAggregationBuffer();
    }
    buffers = grown;
  }

  private AggregationBuffer readBuffer(ByteBuffer names) {
    int owner = names.getInt();
    return (owner == number ? this : OPEN.get(owner)).buffers[names.getInt()];
  }

  private void update() throws Exception {
    ByteBuffer request = channel.request;
    int length = request.getInt();
    ByteBuffer names = request.slice().order(request.order());
    request.position(request.position() + length);
    for (Records records = new Records(channel); records.next(); ) {
      AggregationBuffer buffer = readBuffer(names);
      if (mapper == null) {
        ((KeptRows) buffer).add(Arrays.copyOfRange(records.data, records.start, records.end));
      } else {
        mapper.iterate(buffer, readArguments(records));
      }
    }
  }

  private void finish() throws Exception {
    RecordWriter results = new RecordWriter(channel);
    for (int left = channel.request.getInt(); left > 0; left--) {
      AggregationBuffer whole = reducer.getNewAggregationBuffer();
      int partCount = channel.request.getInt();
      // A mapper that sees no rows still reports.
      if (partCount == 0 && mapper != null) {
        merge(whole, mapper.getNewAggregationBuffer());
      }
      for (; partCount > 0; partCount--) {
        merge(whole, readBuffer(channel.request));
      }
      results.addValue(reducer.terminate(whole), result);
    }
    results.finish();
  }

  private void merge(AggregationBuffer whole, AggregationBuffer part) throws Exception {
    if (part instanceof KeptRows) {
      for (byte[] row : (KeptRows) part) {
        reducer.iterate(whole, readArguments(row, 0, row.length));
      }
      return;
    }
    partialBytes.reset();
    LazyBinarySerDe.serializeStruct(
        partialBytes, new Object[] {mapper.terminatePartial(part)}, partial);
    reducer.merge(whole, partials.read(partialBytes.getData(), 0, partialBytes.getLength())[0]);
  }

  @Override
  void release() {
    OPEN.remove(number, this);
  }
}
