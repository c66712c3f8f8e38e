import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import org.apache.hadoop.conf.Configurable;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.io.compress.BZip2Codec;
import org.apache.hadoop.io.compress.CompressionCodec;
import org.apache.hadoop.io.compress.CompressionInputStream;
import org.apache.hadoop.io.compress.CompressionOutputStream;
import org.apache.hadoop.io.compress.Compressor;
import org.apache.hadoop.io.compress.Decompressor;
import org.apache.hadoop.io.compress.DefaultCodec;

/**
 * Lets HBase use a codec that needs no native library but has only streams. HBase insists on compressors, so it gets
 * DefaultCodec's, which stay unused.
 */
public abstract class StreamCodec extends DefaultCodec {
  public static class Bzip2 extends StreamCodec {
    public Bzip2() {
      super(new BZip2Codec());
    }
  }

  public static class Lzo extends StreamCodec {
    public Lzo() {
      super(new io.airlift.compress.lzo.LzoCodec());
    }
  }

  private final CompressionCodec streams;

  StreamCodec(CompressionCodec streams) {
    this.streams = streams;
    ((Configurable) streams).setConf(new Configuration());
  }

  @Override
  public CompressionOutputStream createOutputStream(OutputStream output, Compressor unused) throws IOException {
    return streams.createOutputStream(output, streams.createCompressor());
  }

  @Override
  public CompressionInputStream createInputStream(InputStream input, Decompressor unused) throws IOException {
    return streams.createInputStream(input, streams.createDecompressor());
  }
}
