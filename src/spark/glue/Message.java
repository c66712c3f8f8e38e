package osmia.spark;

import java.io.ByteArrayInputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;

/** A message to or from the library. spark/conduit.h has the same letters. */
final class Message {
    static final char START = 'S';
    static final char SHIP = 'A';
    static final char RUN = 'R';
    static final char FETCH = 'F';
    static final char RELEASE = 'X';
    static final char CANCEL = 'C';
    static final char JOB = 'J';
    static final char TASK = 'T';
    static final char INPUT = 'I';
    static final char PACKET = 'D';
    static final char RECEIPT = 'O';
    static final char DONE = 'K';
    static final char FAILED = 'E';

    final char kind;
    final byte[] body;

    Message(char kind, byte[] body) {
        this.kind = kind;
        this.body = body;
    }

    Message(char kind, int number) {
        this(kind, ByteBuffer.allocate(Integer.BYTES).putInt(number).array());
    }

    static Message read(DataInputStream input) throws IOException {
        return new Message((char) input.readByte(), readBytes(input));
    }

    static byte[] readBytes(DataInputStream input) throws IOException {
        byte[] bytes = new byte[input.readInt()];
        input.readFully(bytes);
        return bytes;
    }

    static String readText(DataInputStream input) throws IOException {
        return new String(readBytes(input), StandardCharsets.UTF_8);
    }

    void write(DataOutputStream output) throws IOException {
        output.writeByte(kind);
        output.writeInt(body.length);
        output.write(body);
    }

    DataInputStream fields() {
        return new DataInputStream(new ByteArrayInputStream(body));
    }

    String text() {
        return new String(body, StandardCharsets.UTF_8);
    }
}
