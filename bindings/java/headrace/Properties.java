package headrace;

/**
 * What is known of a picture of video besides its samples. The aspect is a pixel's, and 0 to 1 if
 * unknown. The last three are ITU-T H.273 code points, in which 2 is unspecified.
 */
public record Properties(
    FieldOrder fieldOrder,
    int aspectWidth,
    int aspectHeight,
    Range range,
    Siting siting,
    int primaries,
    int transfer,
    int matrix) {

  public enum FieldOrder { PROGRESSIVE, TOP_FIRST, BOTTOM_FIRST }

  public enum Range { UNSPECIFIED, LIMITED, FULL }

  public enum Siting { UNSPECIFIED, LEFT, CENTRE, TOP_LEFT, TOP, BOTTOM_LEFT, BOTTOM }

  public static final Properties NONE = of(FieldOrder.PROGRESSIVE, 0, 1);

  /** With no colour tags. */
  public static Properties of(FieldOrder order, int aspectWidth, int aspectHeight) {
    return new Properties(
        order, aspectWidth, aspectHeight, Range.UNSPECIFIED, Siting.UNSPECIFIED, 2, 2, 2);
  }

  static Properties of(int[] words) {
    return new Properties(
        FieldOrder.values()[words[0]], words[1], words[2], Range.values()[words[3]],
        Siting.values()[words[4]], words[5], words[6], words[7]);
  }

  int[] toWords() {
    return new int[] {
      fieldOrder.ordinal(), aspectWidth, aspectHeight, range.ordinal(),
      siting.ordinal(), primaries, transfer, matrix
    };
  }
}
