//! Gives `for ... in` the order of [`faultgap_compiler::sort_for_loop`], in every run and with or without compiling.
//!
//! Luau's own order depends on how a table grew, and on addresses, and it has no hook on iteration. So the source is
//! rewritten: `for k in t do` becomes `for k in CHECK( t ) do`, on the same lines.

/// The global that puts a loop in order. It is in `guards.luau`.
pub const CHECK: &str = "__in_order";

/// `source` must be valid Luau, in which `in` is a keyword of `for` alone.
pub fn checked(source: &str) -> String {
    let mut rewritten = String::with_capacity(source.len());
    // An `i` among the open brackets stands for an `in`.
    scan(source, |token, open| match token {
        "in" => {
            open.push('i');
            rewritten.extend(["in ", CHECK, "("]);
        }
        "do" if open.pop_if(|last| *last == 'i').is_some() => rewritten.push_str(") do"),
        _ => rewritten.push_str(token),
    });
    rewritten
}

/// Shows `visit` each word, string, comment and other character, with the brackets that are then open. A backtick
/// stands for the `{` of an interpolated string.
pub fn scan<'a>(source: &'a str, mut visit: impl FnMut(&'a str, &mut Vec<char>)) {
    let mut open = Vec::new();
    let mut rest = source;
    while let Some(first) = rest.chars().next() {
        let length = match first {
            '-' if rest.starts_with("--") => {
                long_bracket(&rest[2..]).map_or(rest.find('\n').unwrap_or(rest.len()), |length| length + 2)
            }
            '"' | '\'' => quoted(rest, &[first]),
            '`' | '}' if first == '`' || open.pop() == Some('`') => {
                let length = quoted(rest, &['`', '{']);
                open.extend(rest[..length].ends_with('{').then_some('`'));
                length
            }
            '[' if let Some(length) = long_bracket(rest) => length,
            '(' | '[' | '{' => {
                open.push(first);
                1
            }
            ')' | ']' => {
                open.pop();
                1
            }
            _ => rest
                .find(|c: char| !c.is_alphanumeric() && c != '_')
                .unwrap_or(rest.len())
                .max(first.len_utf8()),
        };
        let token;
        (token, rest) = rest.split_at(length);
        visit(token, &mut open);
    }
}

/// The length of `text` up to the first of `ends` that follows its first character and is not escaped.
fn quoted(text: &str, ends: &[char]) -> usize {
    let mut characters = text.char_indices().skip(1);
    while let Some((place, character)) = characters.next() {
        if ends.contains(&character) {
            return place + 1;
        }
        // The brace of `\u{...}` opens nothing.
        if character == '\\' && characters.next().is_some_and(|(_, escaped)| escaped == 'u') {
            characters.next();
        }
    }
    text.len()
}

/// The length of the `[==[ ... ]==]` with which `text` starts.
fn long_bracket(text: &str) -> Option<usize> {
    let level = text.strip_prefix('[')?.bytes().take_while(|&byte| byte == b'=').count();
    let end = text[level + 1..].starts_with('[').then(|| format!("]{}]", "=".repeat(level)))?;
    text.find(&end).map(|place| place + end.len())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_loops_are_rewritten() {
        for (source, expected) in [
            ("for k in t do end", "for k in @( t ) do end"),
            ("for k in next, t -- do\ndo end", "for k in @( next, t -- do\n) do end"),
            ("for k in{a[1]}do while x do end end", "for k in @({a[1]}) do while x do end end"),
            (
                "for a in f(function() do end for b in t do end end) do end",
                "for a in @( f(function() do end for b in @( t ) do end end) ) do end",
            ),
            (
                "x = `in {f(function() for k in {} do end end)} do`",
                "x = `in {f(function() for k in @( {} ) do end end)} do`",
            ),
        ] {
            assert_eq!(checked(source), expected.replace('@', CHECK));
        }
        let untouched =
            r#"inner, pin = "in \" in", 'é in' --[=[ ]] in ]=] x = [[ in ]] .. `\{ in \u{41} {"`"} in`"#;
        assert_eq!(checked(untouched), untouched);
    }
}
