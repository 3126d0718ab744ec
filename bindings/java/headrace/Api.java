package headrace;

import com.sun.jna.IntegerType;
import com.sun.jna.Library;
import com.sun.jna.Native;
import com.sun.jna.Pointer;
import com.sun.jna.Structure;
import com.sun.jna.Structure.FieldOrder;
import com.sun.jna.ptr.LongByReference;
import com.sun.jna.ptr.PointerByReference;
import java.util.Map;
import java.util.function.ToIntFunction;

/** headrace.h, as far as this binding uses it. */
interface Api extends Library {
  Api C = Native.load("headrace", Api.class, Map.of(OPTION_STRING_ENCODING, "UTF-8"));

  int FAILED = 1;
  int WRONG_USAGE = 2;
  int DAMAGED_INPUT = 3;
  int STOPPED = 4;
  int BAD_HANDLE = 5;
  int WAIT_FOR_ALL = 0;
  int MOST_PLANES = 4;

  static int check(int status) {
    return switch (status) {
      case FAILED -> throw new HeadraceException(C.headrace_last_error());
      case WRONG_USAGE -> throw new IllegalArgumentException(C.headrace_last_error());
      case BAD_HANDLE -> throw new IllegalStateException(C.headrace_last_error());
      default -> status;
    };
  }

  static Pointer pointerFrom(ToIntFunction<PointerByReference> call) {
    var result = new PointerByReference();
    check(call.applyAsInt(result));
    return result.getValue();
  }

  static String textFrom(ToIntFunction<PointerByReference> call) {
    return pointerFrom(call).getString(0, "UTF-8");
  }

  /** C would take the text to end at a NUL. */
  static String whole(String text) {
    if (text.indexOf('\0') >= 0) throw new IllegalArgumentException("the text has a NUL in it");
    return text;
  }

  @SuppressWarnings("serial")
  final class Size extends IntegerType {
    public Size() {
      this(0);
    }

    Size(long value) {
      super(Native.SIZE_T_SIZE, value, true);
    }
  }

  @FieldOrder({"type", "planeCount", "sides", "rate", "isSound", "isRgb", "bitDepth"})
  final class FormatStruct extends Structure {
    public int type;
    public int planeCount;
    public int[] sides = new int[2 * MOST_PLANES];
    public double rate;
    public int isSound;
    public int isRgb;
    public int bitDepth;
  }

  /** Only headrace_pack() fills in the planes, each of five words. */
  @FieldOrder({"count", "type", "planeCount", "planes", "times", "isOnGpu", "cudaStream"})
  final class FramesStruct extends Structure {
    public long count;
    public int type;
    public int planeCount;
    public long[] planes = new long[5 * MOST_PLANES];
    public Pointer times;
    public int isOnGpu;
    public Pointer cudaStream;
  }

  @FieldOrder({"output", "axisCount", "axes", "batch", "backend"})
  final class InfoStruct extends Structure {
    public FormatStruct output;
    public int axisCount;
    public long[] axes = new long[4];
    public long batch;
    public byte[] backend = new byte[16];
  }

  String headrace_filters();

  String headrace_last_error();

  int headrace_pack(FormatStruct format, int type, Pointer data, Size bytes, FramesStruct frames);

  int headrace_job_open(String name, PointerByReference job);

  int headrace_job_close(Pointer job);

  int headrace_job_set(Pointer job, String option, String value);

  int headrace_job_then(Pointer job, Pointer next);

  int headrace_job_set_number(Pointer job, String option, String name, double value);

  int headrace_job_set_numbers(Pointer job, String option, double[] values, int count);

  int headrace_job_set_text(Pointer job, String option, String text);

  int headrace_job_set_table(
      Pointer job, String option, String name, int type, double[] values, long[] shape, int axes);

  int headrace_job_set_matrix(
      Pointer job, String option, int rows, int width, int[] starts, int[] columns, double[] values);

  int headrace_job_run(Pointer job, String[] files);

  int headrace_job_stop(Pointer job);

  int headrace_job_findings(Pointer job, PointerByReference json);

  int headrace_job_warnings(Pointer job, PointerByReference lines);

  /** A headrace_properties is eight ints. */
  int headrace_stream_open_video(
      FormatStruct input,
      int[] properties,
      Pointer[] jobs,
      int jobCount,
      String[] placement,
      FramesStruct wholeInput,
      PointerByReference stream);

  int headrace_stream_close(Pointer stream);

  int headrace_stream_describe(Pointer stream, InfoStruct info);

  int headrace_stream_properties(Pointer stream, int[] properties);

  int headrace_stream_push(Pointer stream, FramesStruct frames);

  int headrace_stream_finish(Pointer stream);

  int headrace_stream_adjust(Pointer stream, Pointer changes, int occurrence);

  int headrace_stream_steer(Pointer stream, double azimuth, double elevation);

  int headrace_stream_available(Pointer stream, int wait, LongByReference count);

  int headrace_stream_pull_into(Pointer stream, int wait, FramesStruct buffer, LongByReference count);

  int headrace_stream_findings(Pointer stream, int wait, PointerByReference json);

  int headrace_stream_warnings(Pointer stream, PointerByReference lines);
}
