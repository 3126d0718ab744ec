/* Deinterlaces raw 8-bit grey frames from standard input to standard output, with no copy.
 * usage: deinterlace WIDTH HEIGHT */

#include <headrace/headrace.h>
#include <stdio.h>
#include <stdlib.h>

static void check(headrace_status status) {
  if (status == HEADRACE_OK) return;
  fprintf(stderr, "%s\n", headrace_last_error());
  exit(1);
}

static char* frame(const headrace_frames* frames, int64_t index) {
  return (char*)frames->planes[0].data + index * frames->planes[0].frame_stride;
}

static void write_results(headrace_stream* stream, int32_t wait, size_t frame_bytes) {
  headrace_frames results;
  do {
    check(headrace_stream_pull(stream, wait, &results));
    for (int64_t i = 0; i < results.count; ++i) fwrite(frame(&results, i), frame_bytes, 1, stdout);
  } while (results.count > 0);
}

int main(int count, char** words) {
  if (count != 3) return 2;
  const headrace_shape shape = {.rows = atoi(words[2]), .columns = atoi(words[1])};
  const headrace_format grey = {.type = HEADRACE_U8, .plane_count = 1, .planes = {shape}};
  const size_t frame_bytes = (size_t)shape.rows * shape.columns;

  headrace_job* job;
  headrace_stream* stream;
  check(headrace_job_open("deinterlace", &job));
  check(headrace_job_set(job, "content", "video"));
  check(headrace_job_set(job, "field-order", "tff"));
  check(headrace_stream_open(&grey, &job, 1, NULL, NULL, &stream));
  check(headrace_job_close(job));

  while (!feof(stdin) && !ferror(stdin)) {
    headrace_frames buffer;
    int64_t filled = 0;
    check(headrace_stream_borrow(stream, &buffer));
    while (filled < buffer.count && fread(frame(&buffer, filled), frame_bytes, 1, stdin) == 1)
      ++filled;
    buffer.count = filled;
    check(headrace_stream_push(stream, &buffer));
    write_results(stream, HEADRACE_WAIT_OVERLAPPING, frame_bytes);
  }
  check(headrace_stream_finish(stream));
  write_results(stream, HEADRACE_WAIT_FOR_ALL, frame_bytes);
  check(headrace_stream_close(stream));
  return 0;
}
