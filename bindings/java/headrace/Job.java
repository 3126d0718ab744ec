package headrace;

import static headrace.Api.C;
import static headrace.Api.check;
import static headrace.Api.whole;

import com.sun.jna.Pointer;
import java.util.Arrays;
import java.util.List;

/** One of the command's filters, such as "deinterlace", or a chain of them, with options. */
public final class Job implements AutoCloseable {
  /** The findings are what the command prints with --json. */
  public record Outcome(
      String findings, List<String> warnings, boolean isDamaged, boolean wasStopped) {}

  final Pointer handle;

  public Job(String name) {
    handle = Api.pointerFrom(job -> C.headrace_job_open(whole(name), job));
  }

  /** What {@code headrace filters --json} prints. */
  public static String describeFilters() {
    return C.headrace_filters();
  }

  /** Appends the filters of {@code next} to the chain. Options are then set on its last. */
  public Job then(Job next) {
    check(C.headrace_job_then(handle, next.handle));
    return this;
  }

  /** An option is a flag without its dashes. Set it again where the flag may be repeated. */
  public Job set(String option, Object value) {
    if (value instanceof Double || value instanceof Integer) {
      double number = ((Number) value).doubleValue();
      check(C.headrace_job_set_number(handle, whole(option), null, number));
    } else {
      check(C.headrace_job_set(handle, whole(option), whole(value.toString())));
    }
    return this;
  }

  /** For a flag that takes a list of numbers. */
  public Job set(String option, double[] values) {
    check(C.headrace_job_set_numbers(handle, whole(option), values, values.length));
    return this;
  }

  public Job set(String option, int[] values) {
    return set(option, Arrays.stream(values).asDoubleStream().toArray());
  }

  /** What the option would read from a file. */
  public Job setText(String option, String text) {
    check(C.headrace_job_set_text(handle, whole(option), whole(text)));
    return this;
  }

  /** The last index runs fastest. {@code name} is for the option "table", and otherwise null. */
  public Job setTable(String option, String name, double[] values, long... shape) {
    if (Arrays.stream(shape).asDoubleStream().reduce(1, (a, b) -> a * b) != values.length) {
      throw new IllegalArgumentException(
          option + ": has " + values.length + " values, and the shape " + Arrays.toString(shape));
    }
    int type = Format.Type.F64.ordinal();
    check(C.headrace_job_set_table(handle, whole(option), name, type, values, shape, shape.length));
    return this;
  }

  /** In CSR form. */
  public Job setMatrix(String option, int width, int[] rowStarts, int[] columns, double[] values) {
    int rows = rowStarts.length - 1;
    if (rows < 0 || rowStarts[rows] != columns.length || values.length != columns.length) {
      throw new IllegalArgumentException(option + ": its rows, columns and values do not agree");
    }
    check(C.headrace_job_set_matrix(handle, whole(option), rows, width, rowStarts, columns, values));
    return this;
  }

  /** As the command does with these names: any inputs, then any output. */
  public Outcome run(Object... files) {
    String[] names = Arrays.stream(files).map(file -> whole(file.toString())).toArray(String[]::new);
    int status = check(C.headrace_job_run(handle, names));
    return new Outcome(
        Api.textFrom(json -> C.headrace_job_findings(handle, json)),
        Api.textFrom(lines -> C.headrace_job_warnings(handle, lines)).lines().toList(),
        status == Api.DAMAGED_INPUT,
        status == Api.STOPPED);
  }

  /** From another thread: ends the present run early or, if there is none, the next. */
  public void stop() {
    check(C.headrace_job_stop(handle));
  }

  @Override
  public void close() {
    C.headrace_job_close(handle);
  }
}
