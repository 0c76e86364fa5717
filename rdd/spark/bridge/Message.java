package gospark;

import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;

/** What crosses a pipe: a tag, two numbers and a body. wire.go lists the tags and what they carry. */
record Message(char tag, int a, int b, byte[] body) {
  Message(char tag, int a, int b) {
    this(tag, a, b, new byte[0]);
  }

  Message(char tag, int a, String text) {
    this(tag, a, 0, text.getBytes(StandardCharsets.UTF_8));
  }

  static Message read(DataInputStream in) throws IOException {
    char tag = (char) in.readUnsignedByte();
    int a = in.readInt();
    int b = in.readInt();
    byte[] body = new byte[in.readInt()];
    in.readFully(body);
    return new Message(tag, a, b, body);
  }

  void write(DataOutputStream out) throws IOException {
    out.writeByte(tag);
    out.writeInt(a);
    out.writeInt(b);
    out.writeInt(body.length);
    out.write(body);
    out.flush();
  }

  String text() {
    return new String(body, StandardCharsets.UTF_8);
  }

  /** Takes a list of numbers, behind its length, from a body. */
  static int[] numbers(ByteBuffer body) {
    int[] numbers = new int[body.getInt()];
    for (int i = 0; i < numbers.length; i++) {
      numbers[i] = body.getInt();
    }
    return numbers;
  }

  /** Takes bytes, behind their length, from a body. */
  static byte[] bytes(ByteBuffer body) {
    byte[] bytes = new byte[body.getInt()];
    body.get(bytes);
    return bytes;
  }
}
