//! `--save` and `merge`.

use exacta_tests::terms::FLOATING;

use crate::support::{Shell, exact_sum, fixture, lines, scattered};

#[test]
fn merged_parts_give_the_bits_of_one_run() {
    let (shell, values) = (Shell::new(), scattered(3, 900));
    for command in ["sum", "stats", "dot -c 1 -c 1"] {
        let parts = [
            ("a", "cpu", &values[..1]),
            ("b", "model", &values[1..500]),
            ("c", "cpu", &values[500..]),
        ];
        for (name, place, part) in parts {
            shell.pipe(&format!("{command} --on {place} --save {name}"), lines(part)).output();
        }
        shell.run("merge c a --save c").output();
        let whole = shell.pipe(&format!("{command} --json --round down --to f32"), lines(&values));
        assert_eq!(shell.run("merge b c --json --round down --to f32").json(), whole.json());
    }
    shell.pipe("sum --save a", lines(&values)).output();
    assert_eq!(shell.run("merge a --json").bits(), [exact_sum(&values)]);
}

#[test]
fn columns_merge_by_name() {
    let shell = Shell::new();
    for (name, table) in
        [("a", "x,y\n1,10\n"), ("b", "y,x\n20,2\n"), ("none", "x,y,note\n"), ("c", "x,z\n1,2\n")]
    {
        shell.pipe(&format!("sum --save {name}"), table).output();
    }
    shell.run("merge none a b").prints("column,sum\nx,3.0\ny,30.0");
    shell.run("merge a c").refuses(&["c:", "mismatched", "\"z\""]);

    shell.pipe("sum --save head", "x\n1\n").output();
    shell.pipe("sum --save tail", "2\n").output();
    shell.run("merge head tail").prints("3.0");
    shell.pipe("sum --save other", "y\n4\n").output();
    shell.run("merge tail head other").refuses(&["other:", "mismatched", "\"x\""]);
}

#[test]
fn groups_merge_by_key_in_order_of_first_appearance() {
    let shell = Shell::new();
    let parts = [
        ("a", "--by k --by j", "k,j,x\np,q,1\nq,p,2\n"),
        ("b", "--by j --by k", "j,x,k\nr,4,p\np,8,q\n"),
        ("none", "--by k --by j", "k,j,x\n"),
        ("other", "--by k --by i", "k,i,x\np,q,1\n"),
        ("coarse", "--by k", "k,x\np,1\n"),
    ];
    for (name, by, table) in parts {
        shell.pipe(&format!("sum {by} --save {name}"), table).output();
    }
    shell.run("merge none a b").prints("k,j,column,sum\np,q,x,1.0\nq,p,x,10.0\np,r,x,4.0");
    shell.run("merge b none a").prints("j,k,column,sum\nr,p,x,4.0\np,q,x,10.0\nq,p,x,1.0");
    shell.run("merge none").prints("k,j,column,sum");
    shell.run("merge a other").refuses(&["other:", "grouped by", "\"i\""]);
    shell.run("merge a coarse").refuses(&["coarse:", "mismatched", "by \"k\", \"j\""]);
}

#[test]
fn a_part_is_refused_twice_even_inside_a_merge() {
    let shell = Shell::new();
    for args in ["--save a --part june", "--save b", "--save c", "--save again --part june"] {
        shell.pipe(&format!("sum {args}"), "1\n").output();
    }
    shell.run("merge a b --save ab").prints("2.0");
    shell.run("merge ab c").prints("3.0");
    shell.run("merge ab b").refuses(&["twice"]);
    shell.run("merge c ab again").refuses(&["again:", "\"june\"", "twice"]);
}

#[test]
fn unsound_states_are_refused_by_name() {
    let (shell, good) = (Shell::new(), fixture("v1/sum-f16.state"));
    let merge = |bytes: &[u8]| {
        shell.write("state", bytes);
        shell.run("merge state")
    };
    for len in (0..45).chain([good.len() - 1]) {
        merge(&good[..len]).refuses(&["state:", "truncated"]);
    }
    for index in (0..45).chain((45..good.len()).step_by(7)) {
        let mut bytes = good.clone();
        bytes[index] ^= 1;
        merge(&bytes).refuses(if index < 32 { &[] } else { &["damaged"] });
    }
    merge(&[&good[..], b"\n"].concat()).refuses(&["damaged"]);
    merge(b"exacta-state 2 anything").refuses(&["version 2", "newer"]);
    merge(b"1\n2\n").refuses(&["not a saved state"]);
    shell.pipe("sum", &good).refuses(&["exacta merge"]);

    let body = str::from_utf8(&good).unwrap().split_once('\n').unwrap().1;
    let edited = |from: &str, to: &str| {
        assert!(body.contains(from), "{from}");
        let body = body.replacen(from, to, 1);
        let (len, crc) = (body.len(), crc32fast::hash(body.as_bytes()));
        merge(format!("exacta-state 1 {len:016} {crc:08x}\n{body}").as_bytes())
    };
    edited("fixture", "renamed").output();
    edited("\"op\"", "\"weights\":[],\"op\"").refuses(&["newer release", "weights"]);
    edited("\"key\"", "\"least\":0,\"key\"").refuses(&["newer release", "least"]);
    edited("f16", "f128").refuses(&["newer release", "f128"]);
    edited("\"fixture\"", "\"a\",\"a\"").refuses(&["twice"]);
    let impossible = [
        ("\"fixture\"", ""),
        ("\"key\":[", "\"key\":[\"a\""),
        (",\"y\"", ""),
        ("[4,24,", "[0,24,"),
        ("[4,24,", "[4,16,"),
        ("[4,24,", "[9223372036854775809,24,"),
        ("\",-7]", "x\",-7]"),
        (",-7]", ",2000000000]"),
        (
            "\"sum\",\"format\":\"f16\",\"by\":[],\"columns\":[\"x\",",
            "\"stats\",\"format\":\"f16\",\"by\":[],\"columns\":[",
        ),
    ];
    for (from, to) in impossible {
        edited(from, to).refuses(&["do not agree"]);
    }

    shell.write("state", &good);
    for other in [
        "sum --as f32",
        "sum --as decimal",
        "sum --as f16 --by x",
        "dot --as f16",
        "stats --as f16",
    ] {
        shell.pipe(&format!("{other} --save other"), "x,y\n1,2\n").output();
        shell.run("merge state other").refuses(&["other:", "mismatched", "f16 sum"]);
    }
}

#[test]
fn states_of_version_1_open() {
    // The terms are exact in every format, and so is this arithmetic.
    let (x, y) = ([1.5, -0.25, 96.0, 0.0078125], [8.0, 3.0, -0.125, 20.0]);
    let sum = |terms: [f64; 4]| terms.iter().sum::<f64>();
    let dot = |a: [f64; 4], b: [f64; 4]| sum([0, 1, 2, 3].map(|i| a[i] * b[i]));
    let variance = (4.0 * dot(x, x) - sum(x) * sum(x)) / 16.0;
    let statistics = [sum(x), sum(x) / 4.0, variance, variance.sqrt(), dot(x, x).sqrt()];

    let shell = Shell::new();
    for format in FLOATING.iter().map(ToString::to_string).chain(["decimal".into()]) {
        for (op, expected) in
            [("sum", &[sum(x), sum(y)][..]), ("dot", &[dot(x, y)]), ("stats", &statistics)]
        {
            let saved = fixture(&format!("v1/{op}-{format}.state"));
            shell.write("old", &saved);
            let bits = shell.run("merge old --to f64 --ddof 0 --json").bits();
            assert_eq!(
                bytemuck::cast_slice::<_, f64>(&bits)[..expected.len()],
                *expected,
                "{op} {format}"
            );

            let args = format!("{op} --as {format} --part fixture --save new");
            shell.pipe(&args, fixture("v1/terms.csv")).output();
            assert_eq!(shell.read("new"), saved, "{op} {format}");
        }
    }
}

#[test]
fn grouped_states_of_version_1_open() {
    let shell = Shell::new();
    let opens = |name: &str, command: &str, table: &str| {
        let saved = fixture(&format!("v1/{name}.state"));
        shell.write("old", &saved);
        shell.run("merge old --ddof 0").prints(table);
        let args = format!("{command} --by site --by day --skip-missing --part fixture --save new");
        shell.pipe(&args, fixture("v1/groups.csv")).output();
        assert_eq!(shell.read("new"), saved, "{name}");
    };
    opens(
        "grouped-sum-f64",
        "sum -c x -c edge",
        "site,day,column,sum
Köln,1,x,0.7
Köln,1,edge,-0.0
\"a,\"\"b\"\"\\nc\",1,x,-2000.0
\"a,\"\"b\"\"\\nc\",1,edge,-inf
Köln,,x,0.0
Köln,,edge,nan",
    );
    opens(
        "grouped-stats-decimal",
        "stats -c x --as decimal",
        "site,day,column,count,sum,mean,variance,stddev,norm
Köln,1,x,2,0.7,0.35,0.0025,0.05,0.5
\"a,\"\"b\"\"\\nc\",1,x,1,-2000,-2000.0,0.0,0.0,2000.0
Köln,,x,0,0,nan,nan,nan,0.0",
    );
}
