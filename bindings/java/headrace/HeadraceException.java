package headrace;

/**
 * A job failed. A wrong request throws IllegalArgumentException instead, and use after close
 * IllegalStateException.
 */
public final class HeadraceException extends RuntimeException {
  private static final long serialVersionUID = 1;

  HeadraceException(String cause) {
    super(cause);
  }
}
