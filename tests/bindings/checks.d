import std.algorithm : all, canFind;
import std.array : replicate;
import std.exception : collectException;
import std.stdio : writeln;

import headrace;

void refuses(Kind = UsageException, T)(string cause, lazy T work)
{
    const error = collectException!Kind(work);
    assert(error && error.msg.canFind(cause), error ? error.msg : "no error for " ~ cause);
}

void chainsJobsWithTablesFromMemory()
{
    auto swap = Job("remap"), add = Job("apply");
    swap.setMatrix("weights", 2, [0, 1, 2], [1, 0], [1, 1]);
    add.set("expr", "in(x,y) + t(x,y)").setTable("table", [10f, 20f], [1, 2], "t");
    auto stream = Stream(Format.pictures!float(25, Shape(1, 2)), [&swap, &add], ["backend": "cpu"]);
    stream.push([1f, 2, 3, 4]);
    refuses("are f64", stream.pull!double);
    assert(stream.pull!float == [12, 21, 14, 23]);
    assert(stream.backend == "cpu" && stream.pull!float.length == 0);

    refuses("3 samples are not whole frames", stream.push([1f, 2, 3]));
    refuses("are f64", stream.push([1.0, 2]));
    refuses("has 1 values", add.setTable("table", [1f], [5, 5], "u").close());
    stream.close();
    refuses("stream is closed", stream.push([1f, 2]));
    refuses("handle is null", Stream.init.finish());
}

void deinterlacesBytesAndStepsSmoke()
{
    auto job = Job("deinterlace");
    job.set("content", "video");
    auto stream = Stream(Format.pictures!ubyte(25, Shape(8, 8)), job);
    stream.push([ubyte(200)].replicate(128));
    stream.finish();
    const pictures = stream.pull!ubyte;
    assert(pictures.length == 4 * 64 && pictures.all!"a == 200" && stream.output.rate == 50);

    auto plume = Job("smoke");
    plume.set("size", "8x12").set("time-step", 0.01);
    auto smoke = Stream(Format.init, plume);
    smoke.step(2);
    assert(smoke.outputAxes == [12, 8] && smoke.pull!float.length == 2 * 96);
}

void carriesPropertiesThroughAChain()
{
    auto chain = Job("crop"), scale = Job("scale");
    chain.set("edges", [2.0, 0, 2, 0]).then(scale).set("square-pixels", true);
    auto stream = Stream(Format.pictures!ubyte(25, Shape(16, 16)), chain, null,
            Properties(FieldOrder.bottomFirst, 2, 1));
    stream.push(new ubyte[256]);
    assert(stream.pull!ubyte.length == 16 * 24);
    assert(stream.properties == Properties(FieldOrder.bottomFirst, 1, 1));
    assert(describeFilters.canFind("square-pixels"));
}

void steersAnew()
{
    auto job = Job("beam steer");
    job.set("array", "line:2:2").set("azimuth", 90);
    auto stream = Stream(Format.sound(2, 343), job);
    // The click reaches the second microphone two samples before the first.
    float middleOfClick()
    {
        float[16] sound = 0;
        sound[2 * 3 + 1] = sound[2 * 5] = 1;
        stream.push(sound[]);
        stream.finish();
        return stream.pull!float[4];
    }

    stream.steer(0);
    refuses("cannot change", stream.adjust(job));
    assert(middleOfClick > 0.99);
    stream.adjust(Job("beam steer").set("azimuth", 180));
    assert(middleOfClick < 0.01);
}

void runsFiles()
{
    auto hear = Job("beam simulate"), locate = Job("beam locate");
    locate.set("array", "respeaker");
    refuses!HeadraceException("absent.wav", locate.run("absent.wav"));
    hear.set("array", "respeaker").set("direction", "90.5,0").run("in.wav");
    assert(locate.run("in.wav").findings.canFind(`"azimuth_deg": 90.`));
    refuses("not one of the filters", Job("blur").close());
}

void main()
{
    chainsJobsWithTablesFromMemory();
    deinterlacesBytesAndStepsSmoke();
    carriesPropertiesThroughAChain();
    steersAnew();
    runsFiles();
    writeln("passed");
}
