import headrace.Format;
import headrace.Format.Shape;
import headrace.Format.Type;
import headrace.FrameStream;
import headrace.HeadraceException;
import headrace.Job;
import headrace.Properties;
import headrace.Properties.FieldOrder;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Map;

/** Needs java -ea. */
public final class Checks {
  static final Format PAIR = Format.pictures(Type.F32, 25, new Shape(1, 2));

  static void refuses(Class<? extends Exception> kind, String cause, Runnable work) {
    try {
      work.run();
    } catch (RuntimeException error) {
      assert kind.isInstance(error) && error.getMessage().contains(cause) : error;
      return;
    }
    throw new AssertionError("no error for " + cause);
  }

  static void chainsJobsWithTablesFromMemory() {
    try (var swap = new Job("remap");
        var add = new Job("apply").set("expr", "in(x,y) + t(x,y)")) {
      swap.setMatrix("weights", 2, new int[] {0, 1, 2}, new int[] {1, 0}, new double[] {1, 1});
      add.setTable("table", "t", new double[] {10, 20}, 1, 2).set("out-dtype", "f32");
      var stream = new FrameStream(PAIR, Map.of("backend", "cpu"), swap, add);
      stream.push(new float[] {1, 2, 3, 4});
      assert Arrays.equals(stream.pullFloats(), new float[] {12, 21, 14, 23});
      assert stream.backend().equals("cpu") && stream.pullFloats().length == 0;

      var wrong = IllegalArgumentException.class;
      refuses(wrong, "3 samples are not whole frames", () -> stream.push(new float[3]));
      refuses(wrong, "0 planes", () -> stream.step(1));
      refuses(wrong, "must be direct", () -> stream.pull(ByteBuffer.allocate(8)));
      refuses(wrong, "nativeOrder", () -> stream.push(ByteBuffer.allocate(8)));
      refuses(wrong, "nativeOrder", () -> stream.pull(ByteBuffer.allocateDirect(8)));
      refuses(wrong, "has 1 values", () -> add.setTable("table", "u", new double[1], 5, 5));
      stream.close();
      stream.close();
      refuses(IllegalStateException.class, "stream is closed", () -> stream.push(new float[2]));
    }
  }

  static void deinterlacesBytes() {
    var grey = Format.pictures(Type.U8, 25, new Shape(8, 8));
    byte[] frames = new byte[3 * 64];
    Arrays.fill(frames, (byte) 200);
    var job = new Job("deinterlace").set("content", "video");
    try (var stream = new FrameStream(grey, job)) {
      refuses(IllegalArgumentException.class, "are f32", () -> stream.push(new float[64]));
      stream.push(ByteBuffer.wrap(frames, 64, 128));
      stream.finish();
      ByteBuffer pictures = stream.pull();
      assert pictures.remaining() == 4 * 64 && pictures.get(255) == (byte) 200;
      assert stream.output().rate() == 50;
    }
    job.close();
    refuses(IllegalStateException.class, "job is closed", () -> job.set("method", "bob"));
  }

  static void carriesPropertiesThroughAChain() {
    var grey = Format.pictures(Type.U8, 25, new Shape(16, 16));
    var wide = Properties.of(FieldOrder.BOTTOM_FIRST, 2, 1);
    try (var chain = new Job("crop").set("edges", new int[] {2, 0, 2, 0});
        var scale = new Job("scale").set("square-pixels", true);
        var stream = new FrameStream(grey, wide, Map.of(), chain.then(scale))) {
      stream.push(ByteBuffer.allocate(256));
      assert stream.pull().remaining() == 16 * 24;
      assert stream.properties().equals(Properties.of(FieldOrder.BOTTOM_FIRST, 1, 1));
    }
    assert Job.describeFilters().contains("square-pixels");
  }

  /** The click reaches the second microphone two samples before the first. */
  static float middleOfClick(FrameStream stream) {
    float[] sound = new float[16];
    sound[2 * 3 + 1] = sound[2 * 5] = 1;
    stream.push(sound);
    stream.finish();
    return stream.pullFloats()[4];
  }

  static void steersAnew() {
    try (var job = new Job("beam steer").set("array", "line:2:2").set("azimuth", 90);
        var away = new Job("beam steer").set("azimuth", 180);
        var stream = new FrameStream(Format.sound(2, 343), job)) {
      stream.steer(0, 0);
      refuses(IllegalArgumentException.class, "cannot change", () -> stream.adjust(job));
      assert middleOfClick(stream) > 0.99;
      stream.adjust(away);
      assert middleOfClick(stream) < 0.01;
    }
  }

  static void runsFiles() {
    try (var hear = new Job("beam simulate").set("array", "respeaker");
        var locate = new Job("beam locate").set("array", "respeaker")) {
      refuses(HeadraceException.class, "absent.wav", () -> locate.run("absent.wav"));
      hear.set("direction", new double[] {90, 0}).run(Path.of("in.wav"));
      assert locate.run("in.wav").findings().matches("(?s).*\"azimuth_deg\": (89|90)\\..*");
    }
    refuses(IllegalArgumentException.class, "not one of the filters", () -> new Job("blur"));
    refuses(IllegalArgumentException.class, "one filter", () -> new FrameStream(PAIR));
  }

  public static void main(String[] arguments) {
    chainsJobsWithTablesFromMemory();
    deinterlacesBytes();
    carriesPropertiesThroughAChain();
    steersAnew();
    runsFiles();
    System.out.println("passed");
  }
}
