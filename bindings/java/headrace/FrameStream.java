package headrace;

import static headrace.Api.C;
import static headrace.Api.WAIT_FOR_ALL;
import static headrace.Api.check;

import com.sun.jna.Native;
import com.sun.jna.Pointer;
import com.sun.jna.ptr.LongByReference;
import java.lang.ref.Reference;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/**
 * Frames are pushed through a chain of jobs, and results pulled out. In an array or a buffer they
 * lie one after another, each its planes one after another.
 */
public final class FrameStream implements AutoCloseable {
  private final Pointer handle;
  private final Format input;
  private final Api.InfoStruct info = new Api.InfoStruct();

  public FrameStream(Format input, Job... jobs) {
    this(input, Map.of(), jobs);
  }

  /** The placement has options such as "backend". The jobs may be closed afterwards. */
  public FrameStream(Format input, Map<String, ?> placement, Job... jobs) {
    this(input, Properties.NONE, placement, jobs);
  }

  public FrameStream(Format input, Properties properties, Map<String, ?> placement, Job... jobs) {
    this.input = input;
    Pointer[] steps = Arrays.stream(jobs).map(job -> job.handle).toArray(Pointer[]::new);
    String[] words =
        placement.entrySet().stream()
            .flatMap(option -> Stream.of(option.getKey(), option.getValue().toString()))
            .toArray(String[]::new);
    handle =
        Api.pointerFrom(
            made ->
                C.headrace_stream_open_video(
                    input.toStruct(), properties.toWords(), steps, steps.length, words, null, made));
    check(C.headrace_stream_describe(handle, info));
  }

  public Format output() {
    return Format.of(info.output);
  }

  /** Of the latest picture that was pulled or, before that, of the first. */
  public Properties properties() {
    int[] words = new int[8];
    check(C.headrace_stream_properties(handle, words));
    return Properties.of(words);
  }

  /** Of a result's first plane, slowest first. */
  public long[] outputAxes() {
    return Arrays.copyOf(info.axes, info.axisCount);
  }

  public String backend() {
    return Native.toString(info.backend);
  }

  /** For a job that needs no input. */
  public void step(long count) {
    var frames = new Api.FramesStruct();
    frames.count = count;
    check(C.headrace_stream_push(handle, frames));
  }

  /** All that remains in the buffer, in the machine's byte order. A direct one saves a copy. */
  public void push(ByteBuffer frames) {
    requireNativeOrder(frames, input);
    push(input.type(), frames);
    frames.position(frames.limit());
  }

  public void push(float[] frames) {
    ByteBuffer bytes = allocate(4L * frames.length);
    bytes.asFloatBuffer().put(frames);
    push(Format.Type.F32, bytes);
  }

  /** Makes the last results available. A push then starts afresh. */
  public void finish() {
    check(C.headrace_stream_finish(handle));
  }

  /** Gives a filter's options the values in a job of that filter, from the next frame pushed. */
  public void adjust(Job changes) {
    adjust(changes, 0);
  }

  /** {@code occurrence} picks among several filters of that name, from 0. */
  public void adjust(Job changes, int occurrence) {
    check(C.headrace_stream_adjust(handle, changes.handle, occurrence));
  }

  /** Turns the one beam of "beam steer" to these degrees. */
  public void steer(double azimuth, double elevation) {
    check(C.headrace_stream_steer(handle, azimuth, elevation));
  }

  /** Copies as many of the results so far as fit in a direct buffer, and says how many. */
  public long pull(ByteBuffer buffer) {
    if (!buffer.isDirect() || buffer.isReadOnly()) {
      throw new IllegalArgumentException("the buffer must be direct, and not read-only");
    }
    Format format = output();
    requireNativeOrder(buffer, format);
    if (available() == 0) return 0;
    if (buffer.remaining() < format.frameBytes()) {
      throw new IllegalArgumentException("a result takes " + format.frameBytes() + " bytes");
    }
    int usable = (int) (buffer.remaining() / format.frameBytes() * format.frameBytes());
    var frames = pack(format, format.type(), buffer.slice().limit(usable));
    var count = new LongByReference();
    check(C.headrace_stream_pull_into(handle, WAIT_FOR_ALL, frames, count));
    buffer.position(buffer.position() + (int) (count.getValue() * format.frameBytes()));
    return count.getValue();
  }

  /** The results so far, in a new buffer of the machine's byte order. */
  public ByteBuffer pull() {
    ByteBuffer results = allocate(available() * output().frameBytes());
    pull(results);
    return results.flip();
  }

  public float[] pullFloats() {
    if (output().type() != Format.Type.F32) {
      throw new IllegalArgumentException("the results are " + output().type() + ", not F32");
    }
    var results = pull().asFloatBuffer();
    float[] values = new float[results.remaining()];
    results.get(values);
    return values;
  }

  public long available() {
    var count = new LongByReference();
    check(C.headrace_stream_available(handle, WAIT_FOR_ALL, count));
    return count.getValue();
  }

  /** What motion or beam locate has found since this was last called, each as JSON. */
  public List<String> findings() {
    return Api.textFrom(json -> C.headrace_stream_findings(handle, WAIT_FOR_ALL, json))
        .lines()
        .toList();
  }

  public List<String> warnings() {
    return Api.textFrom(lines -> C.headrace_stream_warnings(handle, lines)).lines().toList();
  }

  @Override
  public void close() {
    C.headrace_stream_close(handle);
  }

  private void push(Format.Type type, ByteBuffer frames) {
    ByteBuffer direct =
        frames.isDirect() ? frames : allocate(frames.remaining()).put(frames.duplicate()).flip();
    try {
      check(C.headrace_stream_push(handle, pack(input, type, direct)));
    } finally {
      Reference.reachabilityFence(direct);
    }
  }

  private static Api.FramesStruct pack(Format format, Format.Type type, ByteBuffer direct) {
    Pointer first = direct.hasRemaining() ? Native.getDirectBufferPointer(direct.slice()) : null;
    var frames = new Api.FramesStruct();
    var bytes = new Api.Size(direct.remaining());
    check(C.headrace_pack(format.toStruct(), type.ordinal(), first, bytes, frames));
    return frames;
  }

  private static void requireNativeOrder(ByteBuffer buffer, Format format) {
    if (format.type().bytes > 1 && buffer.order() != ByteOrder.nativeOrder()) {
      throw new IllegalArgumentException("the buffer needs order(ByteOrder.nativeOrder())");
    }
  }

  private static ByteBuffer allocate(long bytes) {
    if (bytes > Integer.MAX_VALUE) {
      throw new IllegalArgumentException("a buffer holds under 2 GiB; move fewer frames at a time");
    }
    return ByteBuffer.allocateDirect((int) bytes).order(ByteOrder.nativeOrder());
  }
}
