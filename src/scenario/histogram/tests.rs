//! Histograms as people save them.

use super::{Histogram, Measure, table};

fn read(text: &str, measure: Measure) -> Result<String, String> {
    Ok(Histogram::new(measure, table::bins(text, measure)?)?.to_string())
}

#[test]
fn every_usual_form_gives_the_same_bins() {
    for text in [
        "size,count\n64,1500\n2048,2.5\n",
        "64,1500\r\n2048,2.5",
        "# from the proxy\n\nRequest size (bytes), Count\n2048, 2.5\n64, 1500\n9000,0\n,\n",
        "# size_kib,count\n0.0625,1500\n2,2.5\n",
        "Sizes of May\nsize,count,note\n64,1500,gets\n2048,2.5,\n",
        "count,size_bytes\n1500,64\n2.5,2048\n",
        "size_kib,weight\r0.0625,1500\r2,2.5\r",
        "sep=;\nsize;count\n64;1.500\n2.048;2,5\n",
        "size\tcount\n64 B\t1500\n2KiB\t2.5\n",
        "\"size\",\"count\"\n\"64\",\"1,500\"\n\"2,048\",\"2.5\"\n",
        "size,count,percent,cumulative\n64,1500,99.8%,99.8%\n2048,2.5,0.2%,100%\n",
    ] {
        assert_eq!(read(text, Measure::Size).as_deref(), Ok("64B:1500 2KiB:2.5"), "{text}");
    }
    for text in [
        "min_us,max_us,count\n1,1000,3\n",
        "To (ms),From (ms),n\n1,0.001,3\n",
        "low,high,count\n1us,1ms,3",
    ] {
        assert_eq!(read(text, Measure::Time).as_deref(), Ok("1us..1ms:3"), "{text}");
    }
}

#[test]
fn what_could_be_misread_is_refused_with_its_cause() {
    for (text, measure, cause) in [
        ("", Measure::Size, "no rows"),
        ("size,count\n", Measure::Size, "counts no size"),
        ("time,count\n10,1\n", Measure::Time, "line 2: `10` needs a unit"),
        ("size_pages,count\n10,1\n", Measure::Size, "needs a unit"),
        ("time_us,count\n10,1\n", Measure::Size, "needs a unit"),
        ("size,cdf\n64,0.5\n128,1\n", Measure::Size, "`cdf` is cumulative"),
        ("le,count\n64,5\n128,9\n", Measure::Size, "`le` is cumulative"),
        ("64,0.2\n128,0.5\n256,1\n", Measure::Size, "looks cumulative"),
        ("64,128,5\n", Measure::Size, "needs the heading `low,high,count`"),
        ("a,b\n64,5\n", Measure::Size, "the heading `a,b`"),
        ("size;count\n64;1,500\n", Measure::Size, "decimals or thousands"),
        ("size,count\n64,5\n128\n", Measure::Size, "line 3: the row has 1"),
        ("size,count\n64,1,500\n", Measure::Size, "line 2: the row has 3"),
        ("size,count\n64,-5\n", Measure::Size, "not between 0"),
        ("size,count\n64,many\n", Measure::Size, "`many` is not a number"),
        ("size,count\n64,5\nTotal,5\n", Measure::Size, "`Total` is not a number"),
        ("size,count\n#N/A,5\n64,5\n", Measure::Size, "`#N/A` is not a number"),
        ("low,high,count\n9,3,1\n", Measure::Size, "runs backward"),
        ("size,count\n2GiB,1\n", Measure::Size, "above the limit"),
    ] {
        let refusal = read(text, measure).unwrap_err();
        assert!(refusal.contains(cause), "{text}: {refusal}");
    }
    let long: String = (1..=4097).map(|size| format!("{size},1\n")).collect();
    assert!(read(&long, Measure::Size).unwrap_err().contains("limit is 4096"));
}

#[test]
fn quantiles_run_evenly_through_each_bin() {
    let histogram = Histogram::read("100B..200B:2 10B:1 1000B:1", Measure::Size).unwrap();
    assert_eq!(
        [0.0, 0.2, 0.25, 0.5, 0.75, 0.999].map(|share| histogram.quantile(share)),
        [10.0, 10.0, 100.0, 150.0, 1000.0, 1000.0]
    );
    assert_eq!(histogram.mean(), 328);
}
