/// Headrace's jobs for D, over headrace.h. Link with -lheadrace.
module headrace;

import std.algorithm : canFind, fold, map, sum;
import std.array : array;
import std.conv : text, to;
import std.exception : basicExceptionCtors, enforce;
import std.meta : AliasSeq, staticIndexOf;
import std.string : splitLines, toStringz;
import std.traits : Unqual;

/// A job failed. The text names the cause and the remedy.
class HeadraceException : Exception
{
    mixin basicExceptionCtors;
}

/// The request is wrong, as with an unknown option, frames of another shape, or use after close.
class UsageException : HeadraceException
{
    mixin basicExceptionCtors;
}

enum Type : int { u8, i8, u16, i16, u32, i32, f32, f64 }

private alias SampleTypes = AliasSeq!(ubyte, byte, ushort, short, uint, int, float, double);
private enum isSample(T) = staticIndexOf!(Unqual!T, SampleTypes) >= 0;
private enum typeOf(T) = cast(Type) staticIndexOf!(Unqual!T, SampleTypes);

struct Shape
{
    int rows, columns;
}

/// What each frame is. `Format.init` has no planes, for a job that needs no input.
struct Format
{
    Type type;
    int planeCount;
    Shape[4] planes; /// Several are video: Y, U, V or G, B, R; then perhaps alpha.
    double rate = 0;
    int isSound, isRgb;
    int bitDepth; /// Of video in ushort, if it uses only the low bits.

    static Format pictures(T)(double rate, const Shape[] planes...) if (isSample!T)
    {
        enforce!UsageException(planes.length <= 4, "a frame has at most 4 planes");
        auto format = Format(typeOf!T, cast(int) planes.length);
        format.planes[0 .. planes.length] = planes;
        format.rate = rate;
        return format;
    }

    /// A frame of sound is one instant, with a float for each channel.
    static Format sound(int channels, double rate)
    {
        auto format = pictures!float(rate, Shape(1, channels));
        format.isSound = true;
        return format;
    }

    size_t frameSamples() const
    {
        return planes[0 .. planeCount].map!(one => size_t(one.rows) * one.columns).sum;
    }
}

enum FieldOrder : int { progressive, topFirst, bottomFirst }
enum Range : int { unspecified, limited, full }
enum Siting : int { unspecified, left, centre, topLeft, top, bottomLeft, bottom }

/// What is known of a picture of video besides its samples.
struct Properties
{
    FieldOrder fieldOrder;
    int aspectWidth = 0, aspectHeight = 1; /// Of a pixel; 0 to 1 is unknown.
    Range range;
    Siting siting;
    int primaries = 2, transfer = 2, matrix = 2; /// ITU-T H.273 code points.
}

/// What `headrace filters --json` prints.
string describeFilters()
{
    return headrace_filters.to!string;
}

struct Outcome
{
    string findings; /// What the command prints with --json.
    string[] warnings;
    bool isDamaged, wasStopped;
}

/// One of the command's filters, such as "deinterlace", or a chain of them, with options.
struct Job
{
    private void* handle;

    @disable this(this);

    this(string name)
    {
        check(headrace_job_open(name.forC, &handle));
    }

    ~this()
    {
        close();
    }

    void close()
    {
        if (handle)
            headrace_job_close(handle);
    }

    /// Appends the filters of `next` to the chain. Options are then set on its last.
    ref Job then(ref Job next) return
    {
        check(headrace_job_then(handle, next.handle));
        return this;
    }

    /// An option is a flag without its dashes. Set it again where the flag may be repeated.
    ref Job set(T)(string option, T value) return
    {
        static if (is(T == double) || is(T == int))
            check(headrace_job_set_number(handle, option.forC, null, value));
        else static if (is(T : const double[]))
            check(headrace_job_set_numbers(handle, option.forC, value.ptr, value.length.to!int));
        else static if (is(T : real) && !is(T : long))
            set(option, double(value));
        else
            check(headrace_job_set(handle, option.forC, value.text.forC));
        return this;
    }

    /// What the option would read from a file.
    ref Job setText(string option, string contents) return
    {
        check(headrace_job_set_text(handle, option.forC, contents.forC));
        return this;
    }

    /// The last index runs fastest. `name` is for the option "table".
    ref Job setTable(T)(string option, const T[] values, const long[] shape, string name = "")
            return if (isSample!T)
    {
        enforce!UsageException(shape.fold!((a, b) => a * b)(1.0) == values.length,
                text(option, ": has ", values.length, " values, and the shape ", shape));
        check(headrace_job_set_table(handle, option.forC, name.forC, typeOf!T, values.ptr,
                shape.ptr, shape.length.to!int));
        return this;
    }

    /// In CSR form.
    ref Job setMatrix(string option, int width, const int[] rowStarts, const int[] columns,
            const double[] values) return
    {
        enforce!UsageException(rowStarts.length > 0 && rowStarts[$ - 1] == columns.length
                && values.length == columns.length,
                option ~ ": its rows, columns and values do not agree");
        check(headrace_job_set_matrix(handle, option.forC, to!int(rowStarts.length - 1), width,
                rowStarts.ptr, columns.ptr, values.ptr));
        return this;
    }

    /// As the command does with these names: any inputs, then any output.
    Outcome run(const string[] files...)
    {
        const status = check(headrace_job_run(handle, (files.map!forC.array ~ null).ptr));
        return Outcome(textFrom!headrace_job_findings(handle),
                textFrom!headrace_job_warnings(handle).splitLines,
                status == Status.damagedInput, status == Status.stopped);
    }

    /// From another thread: ends the present run early or, if there is none, the next.
    void stop()
    {
        check(headrace_job_stop(handle));
    }
}

/// Frames are pushed through a chain of jobs, and results pulled out. In a slice they lie one after
/// another, each its planes one after another.
struct Stream
{
    private void* handle;
    private Format input;
    private Info info;

    @disable this(this);

    /// The placement has options such as "backend". The jobs may be closed afterwards.
    this(Format input, const Job*[] jobs, const string[string] placement = null,
            Properties properties = Properties.init)
    {
        const(char)*[] words;
        foreach (option, value; placement)
            words ~= [option.forC, value.forC];
        const steps = jobs.map!(job => job ? job.handle : null).array ~ null;
        this.input = input;
        check(headrace_stream_open_video(&input, &properties, steps.ptr, jobs.length.to!int,
                (words ~ null).ptr, null, &handle));
        check(headrace_stream_describe(handle, &info));
    }

    this(Format input, ref const Job job, const string[string] placement = null,
            Properties properties = Properties.init)
    {
        this(input, [&job], placement, properties);
    }

    ~this()
    {
        close();
    }

    void close()
    {
        if (handle)
            headrace_stream_close(handle);
    }

    Format output() const
    {
        return info.output;
    }

    /// Of the latest picture that was pulled or, before that, of the first.
    Properties properties()
    {
        Properties latest;
        check(headrace_stream_properties(handle, &latest));
        return latest;
    }

    /// Of a result's first plane, slowest first.
    long[] outputAxes() const
    {
        return info.axes[0 .. info.axisCount].dup;
    }

    string backend() const
    {
        return info.backend.ptr.to!string;
    }

    /// For a job that needs no input.
    void step(long count)
    {
        const frames = Frames(count);
        check(headrace_stream_push(handle, &frames));
    }

    void push(T)(const T[] samples) if (isSample!T)
    {
        const frames = pack(input, samples);
        check(headrace_stream_push(handle, &frames));
    }

    /// Makes the last results available. A push then starts afresh.
    void finish()
    {
        check(headrace_stream_finish(handle));
    }

    /// Gives a filter's options the values in a job of that filter, from the next frame pushed.
    /// `occurrence` picks among several filters of that name, from 0.
    void adjust()(auto ref const Job changes, int occurrence = 0)
    {
        check(headrace_stream_adjust(handle, changes.handle, occurrence));
    }

    /// Turns the one beam of "beam steer" to these degrees.
    void steer(double azimuth, double elevation = 0)
    {
        check(headrace_stream_steer(handle, azimuth, elevation));
    }

    long available()
    {
        long count;
        check(headrace_stream_available(handle, waitForAll, &count));
        return count;
    }

    /// Copies as many of the results so far as fit, and gives the part of `buffer` that they fill.
    T[] pull(T)(T[] buffer) if (isSample!T && is(T == Unqual!T))
    {
        if (available == 0)
            return null;
        const size = output.frameSamples;
        enforce!UsageException(buffer.length >= size, text("a result takes ", size, " samples"));
        const frames = pack(output, buffer[0 .. $ / size * size]);
        long count;
        check(headrace_stream_pull_into(handle, waitForAll, &frames, &count));
        return buffer[0 .. count * size];
    }

    /// The results so far, in a new array.
    T[] pull(T)() if (isSample!T)
    {
        return pull(new T[available * output.frameSamples]);
    }

    /// What motion or beam locate has found since this was last called, each as JSON.
    string[] findings()
    {
        return textFrom!headrace_stream_findings(handle, waitForAll).splitLines;
    }

    string[] warnings()
    {
        return textFrom!headrace_stream_warnings(handle).splitLines;
    }
}

private:

enum Status : int { ok, failed, wrongUsage, damagedInput, stopped, badHandle }
enum waitForAll = 0;

struct Plane
{
    void* data;
    Shape shape;
    long frameStride, rowStride, columnStride;
}

struct Frames
{
    long count;
    int type, planeCount;
    Plane[4] planes;
    double* times;
    int isOnGpu;
    void* cudaStream;
}

struct Info
{
    Format output;
    int axisCount;
    long[4] axes;
    long batch;
    char[16] backend = 0;
}

Status check(Status status)
{
    if (status == Status.failed)
        throw new HeadraceException(headrace_last_error.to!string);
    if (status == Status.wrongUsage || status == Status.badHandle)
        throw new UsageException(headrace_last_error.to!string);
    return status;
}

const(char)* forC(string words)
{
    enforce!UsageException(!(cast(const ubyte[]) words).canFind(0), "the text has a NUL in it");
    return words.toStringz;
}

string textFrom(alias ask, Arguments...)(Arguments arguments)
{
    const(char)* answer;
    check(ask(arguments, &answer));
    return answer.to!string;
}

Frames pack(T)(Format format, const T[] samples)
{
    Frames frames;
    check(headrace_pack(&format, typeOf!T, samples.ptr, samples.length * T.sizeof, &frames));
    return frames;
}

extern (C) nothrow @nogc:

const(char)* headrace_filters();
const(char)* headrace_last_error();
Status headrace_pack(const Format*, int type, const void* data, size_t bytes, Frames*);
Status headrace_job_open(const char* name, void** job);
Status headrace_job_close(void* job);
Status headrace_job_set(void* job, const char* option, const char* value);
Status headrace_job_then(void* job, void* next);
Status headrace_job_set_number(void* job, const char* option, const char* name, double value);
Status headrace_job_set_numbers(void* job, const char* option, const double* values, int count);
Status headrace_job_set_text(void* job, const char* option, const char* text);
Status headrace_job_set_table(void* job, const char* option, const char* name, int type,
        const void* values, const long* shape, int axisCount);
Status headrace_job_set_matrix(void* job, const char* option, int rows, int width,
        const int* rowStarts, const int* columns, const double* values);
Status headrace_job_run(void* job, const char** files);
Status headrace_job_stop(void* job);
Status headrace_job_findings(void* job, const(char)** json);
Status headrace_job_warnings(void* job, const(char)** lines);
Status headrace_stream_open_video(const Format* input, const Properties*, const void** jobs,
        int jobCount, const char** placement, const Frames* wholeInput, void** stream);
Status headrace_stream_close(void* stream);
Status headrace_stream_describe(void* stream, Info*);
Status headrace_stream_properties(void* stream, Properties*);
Status headrace_stream_push(void* stream, const Frames*);
Status headrace_stream_finish(void* stream);
Status headrace_stream_adjust(void* stream, const void* changes, int occurrence);
Status headrace_stream_steer(void* stream, double azimuth, double elevation);
Status headrace_stream_available(void* stream, int wait, long* count);
Status headrace_stream_pull_into(void* stream, int wait, const Frames* buffer, long* count);
Status headrace_stream_findings(void* stream, int wait, const(char)** json);
Status headrace_stream_warnings(void* stream, const(char)** lines);
