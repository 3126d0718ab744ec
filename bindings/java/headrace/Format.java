package headrace;

import java.util.ArrayList;
import java.util.List;

/**
 * What each frame is. Several planes are video: Y, U, V or G, B, R; then perhaps alpha. A bit depth
 * of 0 is all the type's bits.
 */
public record Format(
    Type type, List<Shape> planes, double rate, boolean isSound, boolean isRgb, int bitDepth) {

  public enum Type {
    U8(1), I8(1), U16(2), I16(2), U32(4), I32(4), F32(4), F64(8);

    public final int bytes;

    Type(int bytes) {
      this.bytes = bytes;
    }
  }

  public record Shape(int rows, int columns) {}

  public Format {
    planes = List.copyOf(planes);
  }

  public static Format pictures(Type type, double rate, Shape... planes) {
    return new Format(type, List.of(planes), rate, false, false, 0);
  }

  /** A frame of sound is one instant, with a float for each channel. */
  public static Format sound(int channels, double rate) {
    return new Format(Type.F32, List.of(new Shape(1, channels)), rate, true, false, 0);
  }

  /** For a job that needs no input. */
  public static Format steps() {
    return pictures(Type.U8, 0);
  }

  public long frameBytes() {
    return type.bytes * planes.stream().mapToLong(one -> (long) one.rows * one.columns).sum();
  }

  Api.FormatStruct toStruct() {
    var struct = new Api.FormatStruct();
    struct.type = type.ordinal();
    struct.planeCount = planes.size();
    for (int i = 0; i < Math.min(planes.size(), Api.MOST_PLANES); i++) {
      struct.sides[2 * i] = planes.get(i).rows;
      struct.sides[2 * i + 1] = planes.get(i).columns;
    }
    struct.rate = rate;
    struct.isSound = isSound ? 1 : 0;
    struct.isRgb = isRgb ? 1 : 0;
    struct.bitDepth = bitDepth;
    return struct;
  }

  static Format of(Api.FormatStruct struct) {
    var planes = new ArrayList<Shape>();
    for (int i = 0; i < struct.planeCount; i++) {
      planes.add(new Shape(struct.sides[2 * i], struct.sides[2 * i + 1]));
    }
    Type type = Type.values()[struct.type];
    return new Format(
        type, planes, struct.rate, struct.isSound != 0, struct.isRgb != 0, struct.bitDepth);
  }
}
