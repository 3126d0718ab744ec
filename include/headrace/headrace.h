#ifndef HEADRACE_H
#define HEADRACE_H

/* Headrace's jobs for C, and for any language that can call it. docs/c.md is the guide.
 *
 * Later versions only add functions and statuses. Any thread may call any function. Text is UTF-8.
 * Text that a function gives stays until that thread's next call that gives text. */

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define HEADRACE_API_VERSION 3
#define HEADRACE_MOST_PLANES 4
#define HEADRACE_MOST_AXES 4

/* The first four are the command's exit statuses. */
typedef enum {
  HEADRACE_OK = 0,
  HEADRACE_FAILED = 1,
  HEADRACE_WRONG_USAGE = 2,
  HEADRACE_DAMAGED_INPUT = 3, /* finished, but as the warnings say */
  HEADRACE_STOPPED = 4,       /* what was done is kept as NAME.partial.EXT */
  HEADRACE_BAD_HANDLE = 5     /* null, closed, or of another kind */
} headrace_status;

enum {
  HEADRACE_U8,
  HEADRACE_I8,
  HEADRACE_U16,
  HEADRACE_I16,
  HEADRACE_U32,
  HEADRACE_I32,
  HEADRACE_F32,
  HEADRACE_F64
};

enum {
  HEADRACE_WAIT_FOR_ALL,    /* all the results that the frames so far allow */
  HEADRACE_WAIT_OVERLAPPING /* not the latest, so that a GPU works on while the caller does */
};

enum { HEADRACE_PROGRESSIVE, HEADRACE_TOP_FIRST, HEADRACE_BOTTOM_FIRST };
enum { HEADRACE_RANGE_UNSPECIFIED, HEADRACE_RANGE_LIMITED, HEADRACE_RANGE_FULL };

typedef struct headrace_job headrace_job;
typedef struct headrace_stream headrace_stream;

typedef struct {
  int32_t rows;
  int32_t columns;
} headrace_shape;

/* What each frame is. A frame of sound is one instant: a row of f32, a column for each channel.
 * With no planes, frames only count the steps of a job that needs no input. */
typedef struct {
  int32_t type;
  int32_t plane_count; /* several are video: Y, U, V or G, B, R; then perhaps alpha */
  headrace_shape planes[HEADRACE_MOST_PLANES];
  double rate; /* frames a second; 0 is 25 for pictures */
  int32_t is_sound;
  int32_t is_rgb;
  int32_t bit_depth; /* of video in u16, if it uses only the low bits */
} headrace_format;

/* What is known of a picture of video besides its samples. */
typedef struct {
  int32_t field_order;
  int32_t aspect_width; /* a pixel's width to its height; 0 to 1 is unknown */
  int32_t aspect_height;
  int32_t range;
  int32_t siting;    /* of chroma: unspecified, left, centre, top left, top, bottom left, bottom */
  int32_t primaries; /* these three are ITU-T H.273 code points, in which 2 is unspecified */
  int32_t transfer;
  int32_t matrix;
} headrace_properties;

#define HEADRACE_NO_PROPERTIES \
  { HEADRACE_PROGRESSIVE, 0, 1, HEADRACE_RANGE_UNSPECIFIED, 0, 2, 2, 2 }

/* Strides are in bytes, and of any sign. */
typedef struct {
  void* data;
  headrace_shape shape;
  int64_t frame_stride;
  int64_t row_stride;
  int64_t column_stride;
} headrace_plane;

typedef struct {
  int64_t count;
  int32_t type;
  int32_t plane_count;
  headrace_plane planes[HEADRACE_MOST_PLANES];
  double* times; /* when each picture starts, in seconds; may be null */
  /* They are in CUDA memory, and ready once the work now in `cuda_stream` is done. */
  int32_t is_on_gpu;
  void* cuda_stream;
} headrace_frames;

typedef struct {
  headrace_format output;
  /* Of a result's first plane, slowest first. Its rows may stand for several. */
  int32_t axis_count;
  int64_t axes[HEADRACE_MOST_AXES];
  int64_t batch; /* how many frames it moves at a time */
  char backend[16];
} headrace_stream_info;

/* Of the library that was loaded. */
int32_t headrace_api_version(void);
const char* headrace_version(void);
/* What `headrace filters --json` prints. */
const char* headrace_filters(void);
/* Why this thread's latest call that failed did so. */
const char* headrace_last_error(void);

/* Describes whole frames one after another, each its planes one after another, with no gaps. */
headrace_status headrace_pack(const headrace_format* format, int32_t type, const void* data,
                              size_t bytes, headrace_frames* frames);

/* One of the command's filters, such as "deinterlace" or "beam steer". */
headrace_status headrace_job_open(const char* name, headrace_job** job);
headrace_status headrace_job_close(headrace_job* job);
/* Appends the filters of `next` to the chain. Options are then set on its last. */
headrace_status headrace_job_then(headrace_job* job, headrace_job* next);
/* An option is a flag without its dashes; a switch takes "true". Options are checked when the job
 * is run. Set one again where the flag may be repeated; otherwise its last value counts. */
headrace_status headrace_job_set(headrace_job* job, const char* option, const char* value);
/* `name` is for an option of NAME=VALUE, and otherwise null. */
headrace_status headrace_job_set_number(headrace_job* job, const char* option, const char* name,
                                        double value);
headrace_status headrace_job_set_numbers(headrace_job* job, const char* option,
                                         const double* values, int32_t count);
/* These three copy what the option would read from a file. `name` is for the option "table", and
 * otherwise null. A matrix is in CSR form, with `rows` + 1 starts. */
headrace_status headrace_job_set_text(headrace_job* job, const char* option, const char* text);
headrace_status headrace_job_set_table(headrace_job* job, const char* option, const char* name,
                                       int32_t type, const void* values, const int64_t* shape,
                                       int32_t axis_count);
headrace_status headrace_job_set_matrix(headrace_job* job, const char* option, int32_t rows,
                                        int32_t width, const int32_t* row_starts,
                                        const int32_t* columns, const double* values);

/* As the command does with these names: any inputs, then any output, then null. */
headrace_status headrace_job_run(headrace_job* job, const char* const* files);
/* Ends the job's present run early or, if it has none, its next. */
headrace_status headrace_job_stop(headrace_job* job);
/* Of its latest run: what the command prints with --json, and a line for each warning. */
headrace_status headrace_job_findings(headrace_job* job, const char** json);
headrace_status headrace_job_warnings(headrace_job* job, const char** lines);

/* Chains the jobs, which may be closed afterwards. `placement` is null, or options and values in
 * turn and then null. `whole_input` may be null; with it, jobs choose as they do for a file and not
 * a pipe. After HEADRACE_FAILED, a stream can only be closed. */
headrace_status headrace_stream_open(const headrace_format* input, headrace_job* const* jobs,
                                     int32_t job_count, const char* const* placement,
                                     const headrace_frames* whole_input, headrace_stream** stream);
/* The same, for pictures with these properties. */
headrace_status headrace_stream_open_video(const headrace_format* input,
                                           const headrace_properties* properties,
                                           headrace_job* const* jobs, int32_t job_count,
                                           const char* const* placement,
                                           const headrace_frames* whole_input,
                                           headrace_stream** stream);
headrace_status headrace_stream_close(headrace_stream* stream);
headrace_status headrace_stream_describe(headrace_stream* stream, headrace_stream_info* info);
/* Of the latest picture that was pulled or, before that, of the first. */
headrace_status headrace_stream_properties(headrace_stream* stream,
                                           headrace_properties* properties);

/* A pinned buffer for a batch. Pushing it, with that count or less, copies nothing and gives it
 * back.
 */
headrace_status headrace_stream_borrow(headrace_stream* stream, headrace_frames* buffer);
/* It never waits for a pull. On return, the frames' memory is the caller's again. */
headrace_status headrace_stream_push(headrace_stream* stream, const headrace_frames* frames);
/* The same, with properties for each picture. Only their field order may differ from the stream's.
 */
headrace_status headrace_stream_push_video(headrace_stream* stream, const headrace_frames* frames,
                                           const headrace_properties* properties);
/* Makes the last results available, and takes back what is borrowed. A push starts afresh. */
headrace_status headrace_stream_finish(headrace_stream* stream);

/* Gives a filter's options the values in `changes`, a job of that filter alone. They hold from the
 * next frame that is pushed. `occurrence` picks among several of that name, from 0. */
headrace_status headrace_stream_adjust(headrace_stream* stream, headrace_job* changes,
                                       int32_t occurrence);
/* Turns the one beam of "beam steer" to these degrees. */
headrace_status headrace_stream_steer(headrace_stream* stream, double azimuth, double elevation);

headrace_status headrace_stream_available(headrace_stream* stream, int32_t wait, int64_t* count);
/* Some of those, or none, in host memory where they lie. They stay until the next pull. */
headrace_status headrace_stream_pull(headrace_stream* stream, int32_t wait,
                                     headrace_frames* results);
/* Copies as many of those as fit. */
headrace_status headrace_stream_pull_into(headrace_stream* stream, int32_t wait,
                                          const headrace_frames* buffer, int64_t* count);
/* These two give what is new since they were last called, a line for each. */
headrace_status headrace_stream_findings(headrace_stream* stream, int32_t wait, const char** json);
headrace_status headrace_stream_warnings(headrace_stream* stream, const char** lines);

#ifdef __cplusplus
}
#endif

#endif
