import headrace.Format;
import headrace.FrameStream;
import headrace.Job;

/** Steps a plume of smoke, and prints how high it has risen. */
public final class Smoke {
  public static void main(String[] arguments) {
    int width = 64;
    int height = 96;
    try (var job = new Job("smoke").set("size", width + "x" + height).set("every", 30);
        var smoke = new FrameStream(Format.steps(), job)) {
      for (int step = 30; step <= 120; step += 30) {
        smoke.step(30);
        float[] density = smoke.pullFloats();
        double mass = 0;
        double moment = 0;
        for (int cell = 0; cell < density.length; cell++) {
          mass += density[cell];
          moment += density[cell] * (cell / width);
        }
        System.out.printf("step %d: its centre is at row %d%n", step, Math.round(moment / mass));
      }
    }
  }
}
