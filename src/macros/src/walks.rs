//! Writes a collection's own `while` loop into Ruby methods that are written with a block.
//!
//! This lets each iterator be written once, and still cost Array, Hash and Range no more than a loop written by hand:
//! one block call for each element in the interpreter, and one level of inlining in the JIT. It works on lines, as the
//! core library's scanner does.

use proc_macro2::TokenStream as Tokens;
use quote::quote;
use syn::parse::{Parse, ParseStream};
use syn::punctuated::Punctuated;
use syn::{Error, Ident, LitStr, Token};

/// `"source.rb", "walk.rb"`, and for `specialize!` also `Class, "own methods", "inherited methods"`.
pub struct Request {
    source: LitStr,
    walk: LitStr,
    copies: Option<(Ident, Punctuated<LitStr, Token![,]>)>,
}

impl Parse for Request {
    fn parse(input: ParseStream) -> syn::Result<Self> {
        let (source, _, walk) = (input.parse()?, input.parse::<Token![,]>()?, input.parse()?);
        let mut copies = None;
        if input.parse::<Option<Token![,]>>()?.is_some() {
            let (class, _) = (input.parse()?, input.parse::<Token![,]>()?);
            copies = Some((class, Punctuated::parse_terminated(input)?));
        }
        Ok(Self { source, walk, copies })
    }
}

impl Request {
    pub fn expand(&self) -> syn::Result<Tokens> {
        let (source, walk) = (read(&self.source)?, read(&self.walk)?);
        let text = match &self.copies {
            None => inline(&source, "__walk do |", &walk),
            Some((class, lists)) => {
                let list = |at| lists.get(at).map(LitStr::value).unwrap_or_default();
                inline(&copy_methods(&source, &walk, &class.to_string(), &list(0), &list(1)), "each do |", &walk)
            }
        };
        // Naming the files makes Cargo watch them.
        let (source, walk) = (&self.source, &self.walk);
        Ok(quote!({
            const _: [&str; 2] = [include_str!(#source), include_str!(#walk)];
            #text
        }))
    }
}

fn read(path: &LitStr) -> syn::Result<String> {
    let caller = path.span().unwrap().local_file().unwrap_or_default();
    std::fs::read_to_string(caller.with_file_name(path.value())).map_err(|error| Error::new(path.span(), error))
}

/// The body of the one-line method `name`.
fn expression<'a>(walk: &'a str, name: &str) -> &'a str {
    let prefix = format!("def {name} = ");
    walk.lines().find_map(|line| line.strip_prefix(&prefix)).unwrap_or_default()
}

/// A class with the listed methods of a module, and their aliases; `name=alias` adds one. An inherited one must still obey a program's own
/// `each`, so it starts by checking that the walk applies.
fn copy_methods(source: &str, walk: &str, class: &str, own: &str, inherited: &str) -> String {
    let lists = |list: &str, name: &str| list.split_whitespace().any(|listed| listed.split('=').next() == Some(name));
    let mut text = format!("class {class}\n");
    let mut is_copying = false;
    for line in source.lines().filter(|line| line.starts_with("  ") && !line.trim_start().starts_with('#')) {
        let defined = line.strip_prefix("  def ").and_then(|rest| rest.split('(').next());
        if let Some(name) = defined {
            is_copying = lists(own, name) || lists(inherited, name);
        }
        if defined.is_some_and(|name| lists(inherited, name)) {
            text += &format!("  shortcut {}\n    return super unless {}\n", line.trim(), expression(walk, "applies"));
        } else if is_copying || line == "  private" {
            text += &format!("{line}\n");
        }
    }
    for (name, alias) in own.split_whitespace().filter_map(|listed| listed.split_once('=')) {
        text += &format!("  alias {alias} {name}\n");
    }
    // A walk takes no arguments, and gives one value at a time.
    text.replace("(*arguments)", "")
        .replace(", :size, arguments)", ", :size, [])")
        .replace("(values.size > 1 ? values : values[0])", "packed")
        .replace("*values", "packed")
        .replace("capacity = 0", &format!("capacity = {}", expression(walk, "capacity")))
        + "end\n"
}

/// Replaces each block that starts with `opening` by the method `walk`, with the block's body at its `yield`.
fn inline(source: &str, opening: &str, walk: &str) -> String {
    let walk: Vec<&str> = walk.lines().skip_while(|&line| line != "def walk").skip(1).collect();
    let mut text = String::new();
    let mut lines = source.lines();
    while let Some(line) = lines.next() {
        let Some(parameters) = line.trim_start().strip_prefix(opening).and_then(|rest| rest.strip_suffix('|')) else {
            text += &format!("{line}\n");
            continue;
        };
        let indent = &line[..line.len() - line.trim_start().len()];
        let closing = format!("{indent}end");
        let body: Vec<&str> = lines.by_ref().take_while(|&line| line != closing).collect();
        for step in walk.iter().take_while(|&&step| step != "end") {
            match step.trim_start().strip_prefix("yield(").and_then(|rest| rest.strip_suffix(')')) {
                Some(values) => text += &format!("{indent}{}\n{}\n", assignments(parameters, values), body.join("\n")),
                None => text += &format!("{indent}{step}\n"),
            }
        }
    }
    text
}

/// Gives the values to a block's parameters. A lone parameter gets several values, which are variables, as an Array.
fn assignments(parameters: &str, values: &str) -> String {
    if parameters.contains(',') {
        let pairs = parameters.split(", ").zip(values.split(", ")).filter(|&(name, _)| name != "_");
        pairs.map(|(name, value)| format!("{name} = {value}; ")).collect()
    } else if values.contains(',') && !values.contains('(') {
        format!("{parameters} = [{values}]")
    } else {
        format!("{parameters} = {values}")
    }
}
