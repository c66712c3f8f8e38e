package osmia;

import java.nio.ByteBuffer;

/** Steps through the records at the end of a request. */
final class Records {
  private final ByteBuffer request;
  private int left;
  final byte[] data;
  int start;
  int end;

  Records(Channel channel) {
    request = channel.request;
    data = request.array();
    left = request.getInt();
    end = request.position() + 4 * left;
  }

  boolean next() {
    if (left == 0) {
      return false;
    }
    left--;
    start = end;
    end = request.getInt();
    return true;
  }
}
