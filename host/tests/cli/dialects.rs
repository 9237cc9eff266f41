//! The ways in which programs and agencies write a table around its numbers.

use crate::support::pipe;

#[test]
fn an_escape_makes_the_next_mark_plain_text() {
    let cells = [
        (r#""say \"hi\", twice""#, r#""say ""hi"", twice""#),
        (r#""both \" and """"#, r#""both "" and """"#),
        (r#""ends in \\""#, r"ends in \"),
        (r"one\,two", "\"one,two\""),
        (r#"\"open"#, r#""""open""#),
        (r#"a\,"b"#, r#""a,""b""#),
        (r"C:\temp", r"C:\temp"),
    ];
    for (cell, key) in cells {
        let table = format!("k,x\n{cell},1\n{cell},\\N\n{cell},20\n");
        pipe(r"sum --by k --escape \ --skip-missing", table)
            .prints(&format!("k,column,sum\n{key},x,21.0"));
    }
    pipe(r"sum -c x --escape \", "k x\na\\ b   1\nc\\\nd 2\n").prints("3.0");
    pipe("sum -c x --escape \"", "k,x\n\"a\"\"\",1\n\"b\",2\n").prints("3.0");
    pipe("sum", "k,x\n\"a \\\"b\\\" c\",1\n").refuses(&["line 2", "--escape"]);
    pipe("sum", "k,x\na,1\nb\\,c,1\n").refuses(&["line 3", "--escape"]);
    pipe("sum --escape : --delimiter :", "").refuses(&["both"]);
}

#[test]
fn an_escaped_line_end_stays_in_its_row_whatever_the_chunks() {
    let table = format!("x,note\n{}", "1,a\\\n5\\,b\n2,c\n".repeat(60_000));
    for threads in [1, 3] {
        pipe(&format!(r"sum -c x --escape \ --threads {threads}"), &table).prints("180000.0");
    }
}

#[test]
fn comments_may_have_several_marks() {
    let plot = "# run 3\n@ xaxis label \"t\"\n@ view 0.15, 0.85\n0 1.25\n# restart\n1 2\n@ end\n";
    pipe("sum -c 2 --comment # --comment @", plot).prints("3.25");
    pipe("sum -c 2", plot).refuses(&["--comment @"]);
}
