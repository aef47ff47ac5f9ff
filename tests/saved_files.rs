//! Scripts and data as people save them. Each expectation is what CRuby 4.0 prints, in a UTF-8 locale and in `C`.

mod support;

use std::fs;
use std::path::Path;

/// Saves the files in a folder with spaces and accents in its name, and runs the first by its full path.
fn check(name: &str, files: &[(&str, &[u8])], [in_utf8, in_c]: [&str; 2]) {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("Mes données").join(name);
    fs::create_dir_all(&folder).unwrap();
    files.iter().for_each(|(file, bytes)| fs::write(folder.join(file), bytes).unwrap());
    for (locale, expected) in [("C.UTF-8", in_utf8), ("C", in_c)] {
        let mut command = support::rutile();
        command.env("LANG", locale).current_dir(&folder).arg(folder.join(files[0].0));
        let outcome = support::run(&mut command, support::TIME_LIMIT);
        assert_eq!(outcome.stdout, expected, "LANG={locale}: {}", outcome.ending());
    }
}

#[test]
fn a_script_with_crlf() {
    let script = "#!/usr/bin/env ruby\n# frozen_string_literal: true\n=begin\nnote\n=end\nx = 1 + \\\n  2\n\
        p x, __LINE__, ''.frozen?, <<~A, <<'B'\n  one\n\n    two\nA\nraw\nB\np \"a\nb\", %w[c\nd], /e\n/x.source\n\
        p DATA.read\n__END__\nrest\n";
    let expected =
        "3\n8\ntrue\n\"one\\n\\n  two\\n\"\n\"raw\\n\"\n\"a\\nb\"\n[\"c\", \"d\"]\n\"e\\n\"\n\"rest\\r\\n\"\n";
    check("crlf", &[("main.rb", script.replace('\n', "\r\n").as_bytes())], [expected; 2]);
}

#[test]
fn a_script_with_a_bom() {
    let main = "\u{feff}# frozen_string_literal: true\nrequire_relative 'part'\np ''.frozen?, __ENCODING__, WORD.size\n\
        p eval(\"\\uFEFF1\"), DATA.read\n__END__\nrest";
    let files = [("main.rb", main.as_bytes()), ("part.rb", "\u{feff}WORD = 'été'".as_bytes())];
    check("bom", &files, ["true\n#<Encoding:UTF-8>\n3\n1\n\"rest\"\n"; 2]);
}

#[test]
fn a_script_in_shift_jis() {
    // The second byte of the first character is that of a backslash.
    let script = b"#!ruby\r\n# -*- coding: Shift_JIS -*-\r\n\x96\xbc = \"\x95\x5c\x8e\xa6\"\r\n\
        p __ENCODING__, \x96\xbc.size, \x96\xbc =~ /\x8e\xa6/, :\x96\xbc.encoding, \x96\xbc\r\n\
        puts \x96\xbc.encode('UTF-8'), DATA.read.bytes\r\n__END__\r\n\x96\xbc";
    let expected = "#<Encoding:Shift_JIS>\n2\n1\n#<Encoding:Shift_JIS>\n\"\\x{955C}\\x{8EA6}\"\n表示\n150\n188\n";
    check("shift_jis", &[("main.rb", script)], [expected; 2]);
}

#[test]
fn a_script_in_latin_1() {
    let script = b"# encoding: iso-8859-1\ndef caf\xe9 = \"d\xe9j\xe0 #{1}\"\nclass \xc9cole; end\n\
        p caf\xe9, caf\xe9.size, caf\xe9[/\xe9./]\nputs caf\xe9.upcase.encode('UTF-8'), \xc9cole.name.encode('UTF-8')\n\
        caf\xe9s rescue p $!.name.encoding";
    check(
        "latin_1",
        &[("main.rb", script)],
        ["\"d\\xE9j\\xE0 1\"\n6\n\"\\xE9j\"\nDÉJÀ 1\nÉcole\n#<Encoding:ISO-8859-1>\n"; 2],
    );
}

#[test]
fn scripts_with_no_last_newline() {
    let files: [(&str, &[u8]); 5] = [
        ("main.rb", b"%w[heredoc comment marker empty].each { load \"./#{_1}.rb\" }\np DATA.read\n__END__"),
        ("heredoc.rb", b"p <<A\ntext\nA"),
        ("comment.rb", b"p 1\n=begin\n=end"),
        ("marker.rb", b"p 2 # note\n\x1aignored"),
        ("empty.rb", b""),
    ];
    check("unended", &files, ["\"text\\n\"\n1\n2\n\"\"\n"; 2]);
}

#[test]
fn spaces_and_accents_in_paths() {
    let main = "require_relative 'une pièce'\n$LOAD_PATH << __dir__\n\
        p require('une pièce'), __FILE__ == $0, File.exist?(__FILE__), __dir__.b == Dir.pwd.b\n\
        puts File.basename(__FILE__), Dir['*è*'], Dir.children('.').sort, File.basename(place)\n\
        p File.read(File.expand_path('une pièce.rb', __dir__)).lines.size";
    let files = [("mon été.rb", main.as_bytes()), ("une pièce.rb", b"def place = caller_locations(0)[0].path")];
    let expected = "false\ntrue\ntrue\ntrue\nmon été.rb\nune pièce.rb\nmon été.rb\nune pièce.rb\nune pièce.rb\n1\n";
    check("paths", &files, [expected; 2]);
}

#[test]
fn data_with_a_bom_and_crlf() {
    let main = "require 'json'\n\
        p File.readlines('a.txt', chomp: true, encoding: 'BOM|UTF-8').map(&:size), File.read('a.txt').bytesize\n\
        p File.open('a.txt', 'rt', &:readlines).drop(1), File.foreach('a.txt').map { _1.chomp.size }\n\
        p File.read('a.txt').valid_encoding?, File.read('b.txt', mode: 'rb:BOM|UTF-8').encode('UTF-8').lines\n\
        p File.read('c.txt', encoding: 'Windows-1252:UTF-8'), JSON.parse(File.read('d.json'))['a'].size";
    let files: [(&str, &[u8]); 5] = [
        ("main.rb", main.as_bytes()),
        ("a.txt", "\u{feff}é\r\nb\r\n\r\nc".as_bytes()),
        ("b.txt", b"\xff\xfea\0\r\0\n\0b\0"),
        ("c.txt", b"\x80"),
        ("d.json", "{\r\n\"a\": \"é\"\r\n}".as_bytes()),
    ];
    let expected = |first, is_valid, euro| {
        format!(
            "[1, 1, 0, 1]\n13\n[\"b\\n\", \"\\n\", \"c\"]\n[{first}, 1, 0, 1]\n{is_valid}\n[\"a\\r\\n\", \"b\"]\n\"{euro}\"\n1\n"
        )
    };
    check("data", &files, [&expected(2, true, "€"), &expected(5, false, "\\u20AC")]);
}
