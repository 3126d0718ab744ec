// The remapping kernels for GPUs. parameters.h describes their tables.

#define TABLE(type, name) ((GLOBAL const type*)BYTES(name))
#define FRAME_IN(type) ((GLOBAL const type*)(BYTES(from) + frame * parameters.strides.from))
#define FRAME_OUT(type) ((GLOBAL type*)(BYTES(to) + frame * parameters.strides.to))
#define EACH_FRAME for (int frame = 0; frame < parameters.strides.frames; ++frame)

FUNCTION int item_value(void) { return item_row() * kTileValues + item_column(); }

// With `has_gaps`, a gap is NaN.
FUNCTION real read_sample(GLOBAL const uchar* frame, int at, int type, int has_gaps) {
#define READ(type, is_gap)                               \
  {                                                      \
    const type value = ((GLOBAL const type*)frame)[at];  \
    return has_gaps && (is_gap) ? NO_DATA : (real)value; \
  }
  switch (type) {
    case 0: READ(uchar, value == 0xFF)
    case 1: READ(signed char, value == -128)
    case 2: READ(ushort, value == 0xFFFF)
    case 3: READ(short, value == -32768)
    case 4: READ(uint, value == 0xFFFFFFFFU)
    case 5: READ(int, value == -2147483648L)
    case 6: READ(float, 0)
    default: READ(real, 0)
  }
#undef READ
}

KERNEL to_real(INPUT(from), OUTPUT(to), const struct ConvertParameters parameters) {
  const int at = item_value();
  if (at >= parameters.strides.count) return;
  EACH_FRAME {
    FRAME_OUT(real)[at] = read_sample(FRAME_IN(uchar), at, parameters.type, parameters.has_gaps);
  }
}

KERNEL from_real(INPUT(from), OUTPUT(to), const struct ConvertParameters parameters) {
  const int at = item_value();
  if (at >= parameters.strides.count) return;
#define STORE(type, least, most)                                                          \
  FRAME_OUT(type)                                                                         \
  [at] = (type)(parameters.has_gaps ? round_with_gaps(value, (real)(least), (real)(most)) \
                                    : round_into(value, (real)(least), (real)(most)))
  EACH_FRAME {
    const real value = FRAME_IN(real)[at];
    switch (parameters.type) {
      case 0: STORE(uchar, 0, 255); break;
      case 1: STORE(signed char, -128, 127); break;
      case 2: STORE(ushort, 0, 65535); break;
      case 3: STORE(short, -32768, 32767); break;
      case 4: STORE(uint, 0, 4294967295L); break;
      case 5: STORE(int, -2147483648L, 2147483647); break;
      default: FRAME_OUT(float)[at] = (float)value; break;
    }
  }
#undef STORE
}

FUNCTION real sample_inside(GLOBAL const real* first, int taps, int pitch, real down, real across) {
  real columns[4];
#pragma unroll
  for (int i = 0; i < taps; ++i) {
    real column[4];
#pragma unroll
    for (int j = 0; j < taps; ++j) column[j] = first[j * pitch + i];
    columns[i] = mix_taps(column, taps, down);
  }
  return mix_taps(columns, taps, across);
}

KERNEL resample(INPUT(from), INPUT(places), INPUT(downs), INPUT(acrosses), INPUT(fill),
                INPUT(fetch_plan), OUTPUT(to), const struct ResampleParameters parameters) {
  const int at = item_value();
  if (at >= parameters.strides.count) return;
  const int place = TABLE(int, places)[at];
  const real down = TABLE(real, downs)[at];
  const real across = TABLE(real, acrosses)[at];
  EACH_FRAME {
    GLOBAL const real* first = FRAME_IN(real) + place;
    real value;
    // A call for each count of taps, so that each is unrolled.
    if (across < 0) {
      value = across == kFilled ? *TABLE(real, fill) : NO_DATA;
    } else if (parameters.taps == 1) {
      value = *first;
    } else if (parameters.taps == 2) {
      value = sample_inside(first, 2, parameters.pitch, down, across);
      if (parameters.has_gaps && is_nan(value))
        value = sample_past_gaps(first, parameters.pitch, down, across);
    } else {
      value = sample_inside(first, 4, parameters.pitch, down, across);
    }
    FRAME_OUT(real)[at] = value;
  }
}

KERNEL resample_edges(INPUT(from), INPUT(sites), INPUT(downs), INPUT(acrosses), INPUT(fill),
                      INPUT(fetch_plan), OUTPUT(to), const struct ResampleParameters parameters) {
  const int at = item_value();
  if (at >= parameters.strides.count) return;
  GLOBAL const struct EdgeSite* site = TABLE(struct EdgeSite, sites) + at;
  EACH_FRAME {
    FRAME_OUT(real)
    [site->target] =
        sample_at_edge(FRAME_IN(real), site, parameters.taps, parameters.pitch, parameters.has_gaps,
                       TABLE(real, downs)[at], TABLE(real, acrosses)[at], *TABLE(real, fill));
  }
}

KERNEL spline_filter(INPUT(from), INPUT(sources), INPUT(weights), OUTPUT(to),
                     const struct SplineParameters parameters) {
  const int x = item_column();
  const int y = item_row();
  if (x >= parameters.to_columns || y >= parameters.strides.count / parameters.to_columns) return;
  GLOBAL const int* centre = TABLE(int, sources) + kSplineReach + (parameters.along_rows ? x : y);
  const int step = parameters.along_rows ? 1 : parameters.from_columns;
  const real fill = TABLE(real, weights)[kSplineReach + 1];
#define TAP(distance) (centre[distance] < 0 ? fill : line[centre[distance] * step])
  EACH_FRAME {
    GLOBAL const real* line =
        FRAME_IN(real) + (parameters.along_rows ? y * parameters.from_columns : x);
    real sum = 0;
    for (int distance = kSplineReach; distance > 0; --distance) {
      sum += TABLE(real, weights)[distance] * (TAP(-distance) + TAP(distance));
    }
    FRAME_OUT(real)[y * parameters.to_columns + x] = sum + TABLE(real, weights)[0] * TAP(0);
  }
#undef TAP
}

KERNEL split_present(INPUT(from), INPUT(mask), OUTPUT(values), OUTPUT(absent),
                     const struct GapParameters parameters) {
  const int at = item_value();
  if (at >= parameters.count) return;
  const real value = TABLE(real, from)[at];
  const int is_absent =
      (parameters.has_gaps && is_nan(value)) || (parameters.has_mask && BYTES(mask)[at] != 0);
  ((GLOBAL real*)BYTES(values))[at] = is_absent ? 0 : value;
  ((GLOBAL real*)BYTES(absent))[at] = is_absent ? 1 : 0;
}

// `to` holds the bilinear results.
KERNEL join_present(INPUT(cubic), INPUT(lost), OUTPUT(to), const struct GapParameters parameters) {
  const int at = item_value();
  if (at >= parameters.count) return;
  GLOBAL real* result = (GLOBAL real*)BYTES(to) + at;
  *result = cubic_or_bilinear(TABLE(real, cubic)[at], TABLE(real, lost)[at], *result);
}

struct MultiplyParameters {
  struct Strides strides;
};

KERNEL multiply(INPUT(from), INPUT(row_starts), INPUT(columns), INPUT(weights), INPUT(fetch_plan),
                OUTPUT(to), const struct MultiplyParameters parameters) {
  const int at = item_value();
  if (at >= parameters.strides.count) return;
  const int first = TABLE(int, row_starts)[at];
  const int end = TABLE(int, row_starts)[at + 1];
  EACH_FRAME {
    real sum = 0;
    for (int entry = first; entry < end; ++entry) {
      sum += TABLE(real, weights)[entry] * FRAME_IN(real)[TABLE(int, columns)[entry]];
    }
    FRAME_OUT(real)[at] = sum;
  }
}

KERNEL multiply_samples(INPUT(from), INPUT(row_starts), INPUT(columns), INPUT(weights),
                        INPUT(totals), OUTPUT(to), const struct ProductParameters parameters) {
  const int at = item_value();
  if (at >= parameters.strides.count) return;
  const int first = TABLE(int, row_starts)[at];
  const int end = TABLE(int, row_starts)[at + 1];
  EACH_FRAME {
    real sum = 0;
    real remaining = 0;
    for (int entry = first; entry < end; ++entry) {
      const int column = TABLE(int, columns)[entry];
      if (parameters.type == kPairs) {
        sum += FRAME_IN(real)[2 * column];
        remaining += FRAME_IN(real)[2 * column + 1];
        continue;
      }
      const real weight = TABLE(real, weights)[parameters.has_row_weights ? at : entry];
      const real value = read_sample(FRAME_IN(uchar), column, parameters.type, parameters.has_gaps);
      if (parameters.has_gaps && is_nan(value)) continue;
      sum += weight * value;
      remaining += fabs(weight);
    }
    if (!parameters.has_gaps) {
      FRAME_OUT(real)[at] = sum;
    } else if (parameters.is_last) {
      FRAME_OUT(real)[at] = scaled_to_total(sum, remaining, TABLE(real, totals)[at]);
    } else {
      FRAME_OUT(real)[2 * at] = sum;
      FRAME_OUT(real)[2 * at + 1] = remaining;
    }
  }
}
