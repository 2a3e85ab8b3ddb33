//! Histograms as people save them.

use super::Measure::{Size, Time};
use super::{Histogram, Measure};

fn read(text: &str, measure: Measure) -> Result<String, String> {
    let histogram = Histogram::of_file(text, measure)?;
    assert_eq!(Histogram::read(&histogram.to_string(), measure).as_ref(), Ok(&histogram), "{text}");
    Ok(histogram.to_string())
}

#[track_caller]
fn assert_read(measure: Measure, cases: &[(&str, &str)]) {
    let results = cases.iter().map(|(text, bins)| (text, bins, read(text, measure)));
    let wrong = Vec::from_iter(results.filter(|(_, bins, result)| result.as_deref() != Ok(bins)));
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[track_caller]
fn assert_all_give(measure: Measure, bins: &str, texts: &[&str]) {
    assert_read(measure, &Vec::from_iter(texts.iter().map(|text| (*text, bins))));
}

#[track_caller]
fn assert_refused(measure: Measure, cases: &[(&str, &str)]) {
    let results = cases.iter().map(|(text, cause)| (text, cause, read(text, measure)));
    let wrong = results
        .filter(|(_, cause, result)| !result.as_ref().is_err_and(|text| text.contains(**cause)));
    let wrong = Vec::from_iter(wrong);
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn every_usual_form_gives_the_same_bins() {
    for text in [
        "size,count\n64,1500\n2048,2.5\n",
        "64,1500\r\n2048,2.5",
        "```csv\nsize,count\n64,1500\n2048,2.5\n```\n",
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
        ("64,0.2\n128,0.5\n256,1\n", Measure::Size, "looks cumulative"),
        ("64,128,5\n", Measure::Size, "needs the heading `low,high,count`"),
        ("a,b\n64,5\n", Measure::Size, "the heading `a,b`"),
        ("size;count\n64;1,500\n", Measure::Size, "decimals or thousands"),
        ("size,count\n64,5\n128\n", Measure::Size, "line 3: the row has 1"),
        ("size,count\n64,1,500\n", Measure::Size, "line 2: the row has 3"),
        ("size,count\n64,-5\n", Measure::Size, "not between 0"),
        ("size,count\n64,many\n", Measure::Size, "`many` is not a number"),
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
fn cumulative_counts_give_each_row_its_rise() {
    assert_all_give(
        Size,
        "100B:70 1000B:25 10000B:5",
        &[
            "bytes,percent\n100,70\n1000,95\n10000,100",
            "100,70%\n1000,95%\n10000,100%",
            "size;Cumulative %\n10000;100,0\n1000;95,0\n100;70,0",
            "size,CumPercent\n0,0\n100,70\n1000,95\n10000,100\n20000,100",
            "size,running total\n100,70\n1000,95\n10000,100",
            "size,% of requests <=\n100,70\n1000,95\n10000,100",
            "size,percentile\n100,70\n1000,95\n10000,100",
            "percentile,bytes\n70,100\n95,1000\n100,10000",
            "70%,100\n95%,1000\n100%,10000",
            "p70,100\np95,1000\np100,10000",
            "stat,size\ncount,5000\nmean,820\nmin,20\n70th,100\nP95,1000\nmax,10000",
            "size,cum_count,count\n100,70,70\n1000,95,25\n10000,100,5",
            "size,percent,count\n100,70,70\n1000,95,25\n10000,100,5",
            "size,cum_bytes_pct,cum_pct\n100,9,70\n1000,39,95\n10000,100,100",
            "Value,Percentile,TotalCount,1/(1-Percentile)\n100,0.7,70,3.33\n1000,0.95,95,20\n10000,1,100,Infinity",
            "100,70\n1000,95\n10000,100\nTotal,100",
        ],
    );
    assert_all_give(
        Size,
        "100B:0.7 1000B:0.25 10000B:0.05",
        &[
            "size,cdf\n100,0.7\n1000,0.95\n10000,1",
            "size,probability\n100,0.7\n1000,0.95\n10000,1.0",
            "quantile\tsize\n0.7\t100\n0.95\t1000\n1\t10000",
        ],
    );
    assert_all_give(
        Size,
        "0B..100B:7 100B..1000B:2",
        &[
            "le,count\n100,7\n1000,9\n+Inf,9",
            "le,value\n+Inf,9\n100,7\n1e+03,9\n1e+12,9",
            "size,cumulative\n<=100,7\n<=1000,9",
            "size,cumulative\n0-100,7\n0-1000,9",
            "low,high,cumulative\n0,100,7\n100,1000,9",
            "# TYPE a_bytes histogram\na_bytes_bucket{op=\"get\",le=\"100\"} 7\n\
         a_bytes_bucket{op=\"get\",le=\"1000\"} 9\na_bytes_bucket{op=\"get\",le=\"+Inf\"} 9\n\
         a_bytes_count{op=\"get\"} 9\na_seconds_bucket{le=\"+Inf\"} 9",
        ],
    );
    assert_read(
        Time,
        &[
            ("p50,1ms\np99,2ms\np999,3ms\nmax,4ms", "1ms:50 2ms:49 3ms:0.9 4ms:0.1"),
            ("le_seconds,count\n0.005,3\n0.01,4\n60,4\n+Inf,4", "0us..5ms:3 5ms..10ms:1"),
        ],
    );
}

#[test]
fn rising_counts_can_be_each_rows_own() {
    assert_read(
        Size,
        &[
            ("size,count\n1,70\n2,95\n3,100", "1B:70 2B:95 3B:100"),
            ("size,hits\n1,70\n2,95\n3,100", "1B:70 2B:95 3B:100"),
            ("size,weight\n1,0.2\n2,0.5\n3,1", "1B:0.2 2B:0.5 3B:1"),
            ("1,70\n2,95\n3,100\nTotal,265", "1B:70 2B:95 3B:100"),
            ("1,10\n2,20\n3,30", "1B:10 2B:20 3B:30"),
            ("1,10\n2,100\n3,1000", "1B:10 2B:100 3B:1000"),
            ("1,100\n2,30\n3,5", "1B:100 2B:30 3B:5"),
            ("1,1\n2,1\n3,1", "1B:1 2B:1 3B:1"),
            ("1,0.01\n2,0.99", "1B:0.01 2B:0.99"),
            ("size,percent\n1,20\n2,30\n3,50", "1B:20 2B:30 3B:50"),
            ("size,percent\n1,0\n2,100", "2B:100"),
            ("size,count,cdf\n1,1,0.001\n2,9,0.01\n3,990,1", "1B:1 2B:9 3B:990"),
        ],
    );
}

#[test]
fn counts_that_may_be_cumulative_or_stop_early_are_refused() {
    assert_refused(
        Size,
        &[
            ("100,70\n1000,95\n10000,100", "the heading `cumulative` if it is"),
            ("10000,100\n100,70\n1000,95", "looks cumulative"),
            ("100,0.7\n1000,1", "looks cumulative"),
            ("100,0.5\n1000,0.9\n10000,0.99", "looks cumulative"),
            ("100,7000\n1000,9500\n10000,10000", "looks cumulative"),
            ("size,frequency\n100,0.7\n1000,0.95\n10000,1", "looks cumulative"),
            ("size,percent\n100,50\n1000,80\n10000,90", "looks cumulative"),
            ("size,percent\n100,100\n1000,30\n10000,5", "from the largest value down"),
            ("size,count\n<=64,5\n<=128,9", "each may hold those before it"),
            ("size,count\n0-64,5\n0-128,9", "each may hold those before it"),
            ("upper_bound,count\n64,5\n128,9\n+Inf,9", "each may hold those before it"),
            ("50,120\n90,400\n99,900", "looks like percentiles"),
            ("p50,120\np90,400\np99.9,900", "line 3: the shares stop at 99.9 of 100"),
            ("size,cdf\n64,0.5\n128,0.9", "stop at 0.9 of 1"),
            ("size,cdf\n64,0.5\n128,0.4\n256,1", "line 3: the cumulative count falls"),
            ("size,ccdf\n64,1\n128,0.4", "`ccdf` counts what is larger"),
            ("size,1-CDF\n64,0.4\n128,0", "counts what is larger"),
            ("size,cum_bytes\n64,640\n128,900", "names no column of counts"),
            ("le,count\n64,5\n+Inf,9", "line 3: the bin from 64B up has no upper end"),
            ("a_bytes_bucket{le=\"1\"} 7", "`+Inf` is missing"),
            ("a_bytes_bucket{a=\"1\",le=\"1\"} 7\na_bytes_bucket{a=\"2\",le=\"1\"} 7", "several"),
        ],
    );
}

#[test]
fn a_total_is_checked_and_is_no_bin() {
    assert_all_give(
        Size,
        "64B:7 128B:2",
        &[
            "size,count\n64,7\n128,2\nTotal,9",
            "size,count\nSUM:,9\n64,7\n128,2",
            "Total requests,9\nsize,count\n64,7\n128,2",
            "size,count\n64,7\n128,2\nTotal (all sizes),9",
            "All,9\n64,7\n128,2",
            "size;count\n64;7\n128;2\nTotal: 9",
            "size,count\n64,7\n128,2\n,9",
            "count,size\n7,64\n2,128\n9,Grand Total",
            "name,size,count\nget,64,7\nset,128,2\nTotal,192,9",
            "size,count,total_bytes\n64,7,448\n128,2,256\nTotal,,704",
            "size,count,op\n64,7,all\n128,2,set",
        ],
    );
    assert_read(Size, &[("size,%\n1,33.3\n2,66.6\nTotal,100", "1B:33.3 2B:66.6")]);
    assert_refused(
        Size,
        &[
            (
                "size,count\n64,700\n128,200\nTotal,901",
                "line 4: the total is 901, but the counts come to 900",
            ),
            ("Total,10\nsize,count\n64,7\n128,2", "line 1: the total is 10"),
            ("size,count\n64,7\n128,9\nTotal,9", "the heading `cumulative`"),
            ("size,cumulative\n64,7\n128,9\nTotal,16", "the total is 16"),
            ("size,count\n10,7\n20,2\n40,1\n70,10", "line 5: the row is the sum of the others"),
        ],
    );
}

#[test]
fn a_bin_may_be_written_in_one_cell() {
    assert_all_give(
        Size,
        "1B..100B:7 101B..2KiB:2",
        &[
            "1-100,7\n101-2048,2",
            "bytes,count\n1–100,7\n101 — 2 KiB,2\n>2KiB,0",
            "Size range;Requests\n1 to 100;7\n101 to 2K;2\n2K+;0",
            "bin,count\n[1, 101),7\n[101,2049),2\n[2049, inf),0",
            "bin\tcount\n(0, 100]\t7\n(100, 2048]\t2",
            "bin,count\n\"[1, 100]\",7\n\"[101, 2,048]\",2",
            "size,count\n1..100B,7\n>100-2KiB,2",
            "lower,upper,count\n1,100,7\n101,2KiB,2\n2049,,0\nTotal,9",
        ],
    );
    assert_read(
        Size,
        &[
            ("size,count\n<=64,7\n65-128,9", "0B..64B:7 65B..128B:9"),
            ("size,count\n<64,7\n64,9", "0B..63B:7 64B:9"),
            ("size,count\n≤64,7\n≤128,2", "0B..64B:7 64B..128B:2"),
            ("Bin,Frequency\n64,2\n128,7\nMore,0", "0B..64B:2 64B..128B:7"),
            ("size,count\n512-1KiB,7\n1-4KiB,2", "512B..1KiB:7 1KiB..4KiB:2"),
            ("size,count\n1-100,7\n100-500KiB,2", "1B..100B:7 100B..500KiB:2"),
            ("size (KiB),count\n1-4,7", "1KiB..4KiB:7"),
            ("size;count\n0,5-1,5 KiB;7", "512B..1536B:7"),
        ],
    );
    assert_read(
        Time,
        &[
            ("10-20us,7\n20us-1ms,2", "10us..20us:7 20us..1ms:2"),
            ("time_us,count\n[0, 500),7\n500-1ms,2", "0us..500us:7 500us..1ms:2"),
            ("seconds,count\n1e-06-1e-03,7", "1us..1ms:7"),
            ("from,to (ms),count\n1,2,7", "1ms..2ms:7"),
        ],
    );
    assert_refused(
        Size,
        &[
            ("size,count\n1-1500,7\n>1500,2", "line 3: the bin from 1500B up has no upper end"),
            ("low,high,count\ninf,100,2", "cannot start at `inf`"),
            ("size,count\n1024+,2", "no upper end"),
            ("bin_start,count\n0,7\n100,2", "only the lower ends"),
            ("size_bytes,count\n2-4KiB,7", "give each end its unit"),
            ("from,to (KiB),count\n1,2,7", "only the other end's heading"),
            ("size,count\n1-Oct,7", "`Oct` is not a unit"),
            ("size,count\n100-1,7", "runs backward"),
        ],
    );
    assert_refused(Time, &[("time,count\n500-1ms,7", "runs backward")]);
}

#[test]
fn further_columns_may_stand_anywhere() {
    assert_all_give(
        Size,
        "64B:7 128B:2",
        &[
            "size,hits,total_bytes\n64,7,448\n128,2,256",
            "total_bytes,hits,bytes\n448,7,64\n256,2,128",
            "bytes,calls,size\n448,7,64\n256,2,128",
            ",bucket,sizeBytes,numRequests\n0,1,64,7\n1,2,128,2",
            "size,error_count,count\n64,1,7\n128,1,2",
            "size,pct_of_bytes,requests\n64,64,7\n128,36,2",
            "size,count,min_us,max_us\n64,7,1,9\n128,2,3,8",
            "size,requests,frequency\n64,7,0.778\n128,2,0.222",
            "Exported,2025-05-01\nsize,count,note\n64,7,a\n128,2,b; c",
        ],
    );
    assert_read(
        Time,
        &[
            ("latency,count,total_us\n5us,7,35", "5us:7"),
            ("size,count,hold (µs)\n64,7,5", "5us:7"),
            ("end_to_end_us,count\n5,7", "5us:7"),
            ("time_to_ack_us,requests_under_load\n5,7\n6,9", "5us:7 6us:9"),
            ("bucket,ms,count\n1,5,7", "5ms:7"),
        ],
    );
    assert_refused(
        Size,
        &[
            ("size,reads,writes\n64,7,1\n128,2,5", "both `reads` and `writes` may be the counts"),
            ("request_size,response_size,count\n64,128,7", "keep one column of sizes"),
            ("size,total_bytes\n64,448", "names no column of counts"),
            ("KiloBytes,count\n64,7", "needs a unit"),
        ],
    );
}

#[test]
fn tracers_are_read_as_they_print() {
    let both = include_str!("../../../tests/fixtures/histograms/bpftrace.txt");
    assert_read(
        Size,
        &[
            (both, "1B:10 512B..1023B:60 2KiB..4095B:30"),
            ("@:\n(..., 100)  3 |@|\n[100, 200)  1 |@|", "0B..99B:3 100B..199B:1"),
            ("[1M, 2M)  3 |@|", "1MiB..2097151B:3"),
            ("@size[nginx, ms]: \r\n[2, 4)\t3\r\n", "2B..3B:3"),
            (
                "  Kbytes : count  distribution\n  0 -> 1 : 12 |***|\n  2 -> 3 : 4 |*|",
                "0B..2047B:12 2KiB..4095B:4",
            ),
        ],
    );
    assert_read(
        Time,
        &[
            (both, "0us..50us:75 50us..100us:25"),
            ("@ns:\n[1K, 2K)  3 |@|\n[16G, 32G)  0 | |", "1024ns..2048ns:3"),
            (
                "Tracing... Hit Ctrl-C to end.\n usecs : count distribution\n 0 -> 1 : 12 |***|",
                "0us..2us:12",
            ),
            (" msecs : count distribution\n 0 : 0 | |\n 1 : 5 |***|", "1ms..2ms:5"),
        ],
    );
    assert_refused(
        Size,
        &[
            ("@bytes:\n(..., 0)  3 |@|\n[1]  3 |@|", "line 2: the row counts values below 0"),
            ("@bytes:\n[0, 100)  3 |@|\n[100, ...)  3 |@|", "line 3: the bin from 100B up"),
            (
                "@bytes[a]:\n[1]  3 |@|\n@bytes[b]:\n[1]  3 |@|",
                "`@bytes[a]` on line 2 and `@bytes[b]`",
            ),
            ("[1]  3 |@|\n[1]  3 |@|", "several histograms"),
            ("@usecs:\n[1]  3 |@|", "`@usecs` is no histogram of sizes"),
            ("@pages:\n[1]  3 |@|", "gives no unit"),
            ("@bytes:\n[1]  3 |@|\n[2, 4)  1", "line 3: the row has no bar"),
            ("@bytes:\n[1]  3 |@|\n[2, 4", "line 3: the row `[2, 4` is cut"),
            ("@bytes:\n[8E, 16E)  3 |@|", "too large"),
            ("{\"type\": \"hist\"}", "JSON"),
        ],
    );
    assert_refused(Time, &[("@:\n[1]  3 |@|", "`@usecs:`"), ("@s:\n[1]  3 |@|", "no unit")]);
}

#[test]
fn a_long_file_of_anything_is_refused_in_few_words() {
    for piece in
        ["\n", "\"\n", "1,1\n", "a,", "a", "1-", "# a,n\n", "Total,1\n", "@:\n[1] 1|\n", "[,"]
    {
        let text = format!("size,count\n{}", piece.repeat((1 << 17) / piece.len()));
        assert!(read(&text, Size).unwrap_err().len() < 1000, "{piece}");
    }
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
