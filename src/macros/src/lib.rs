//! Attributes that turn a Rust function's signature into a built-in method: its registration, arity check,
//! conversions, and the effects and types that the JIT sees. `rutile::vm::builtin` has the types that they refer to.

mod walks;

use proc_macro::TokenStream;
use proc_macro2::TokenStream as Tokens;
use quote::quote;
use syn::parse::{Parse, ParseStream};
use syn::punctuated::Punctuated;
use syn::{Error, FnArg, Ident, ItemFn, LitStr, Path, ReturnType, Token, Type, parse_macro_input};

/// `#[method(Class, "name" | "alias", word...)]`. The words are an effect (`pure`, `reads`, `allocates`, `leaf`),
/// `private`, `protected`, `singleton`, `module_function`, and `frame` for a method that uses its caller's frame.
#[proc_macro_attribute]
pub fn method(attribute: TokenStream, item: TokenStream) -> TokenStream {
    let Method { class, names, words } = parse_macro_input!(attribute);
    let function = parse_macro_input!(item as ItemFn);
    declare(&function, Some(&class), &names, &words).unwrap_or_else(Error::into_compile_error).into()
}

/// `#[primitive(word...)]`: what the core library's Ruby calls as `Primitive.function_name(...)`. It has no receiver.
#[proc_macro_attribute]
pub fn primitive(attribute: TokenStream, item: TokenStream) -> TokenStream {
    let words = parse_macro_input!(attribute with Punctuated::<Ident, Token![,]>::parse_terminated);
    let function = parse_macro_input!(item as ItemFn);
    let name = LitStr::new(&function.sig.ident.to_string(), function.sig.ident.span());
    declare(&function, None, &[name], &Vec::from_iter(words)).unwrap_or_else(Error::into_compile_error).into()
}

/// `#[allocator(Class)]` on a `fn(&Heap, Class) -> Result<Value>`, which subclasses inherit.
#[proc_macro_attribute]
pub fn allocator(attribute: TokenStream, item: TokenStream) -> TokenStream {
    register(attribute, item, &quote!(ALLOCATORS), &quote!(crate::object::AllocateFn))
}

/// `#[initializer(Class)]` on a `fn(&mut Vm, Class) -> Result<()>`, which runs when the class has been declared.
#[proc_macro_attribute]
pub fn initializer(attribute: TokenStream, item: TokenStream) -> TokenStream {
    register(attribute, item, &quote!(INITIALIZERS), &quote!(crate::vm::builtin::InitializeFn))
}

/// `inline_walks!("source.rb", "walk.rb")`: the source, with the loop of `walk.rb` in place of each `__walk` block.
#[proc_macro]
pub fn inline_walks(input: TokenStream) -> TokenStream {
    parse_macro_input!(input as walks::Request).expand().unwrap_or_else(Error::into_compile_error).into()
}

/// `specialize!("module.rb", "walk.rb", Class, "own methods", "inherited methods")`: a class with copies of a module's
/// methods, which have the loop of `walk.rb` in place of each `each` block.
#[proc_macro]
pub fn specialize(input: TokenStream) -> TokenStream {
    inline_walks(input)
}

fn register(attribute: TokenStream, item: TokenStream, list: &Tokens, ty: &Tokens) -> TokenStream {
    let class = path_text(&parse_macro_input!(attribute as Path));
    let function = parse_macro_input!(item as ItemFn);
    let name = &function.sig.ident;
    quote! {
        #function
        const _: () = {
            #[linkme::distributed_slice(crate::vm::builtin::#list)]
            static REGISTERED: (crate::object::Symbol, #ty) = (crate::sym!(#class), #name);
        };
    }
    .into()
}

struct Method {
    class: String,
    names: Vec<LitStr>,
    words: Vec<Ident>,
}

impl Parse for Method {
    fn parse(input: ParseStream) -> syn::Result<Self> {
        let class = path_text(&input.parse()?);
        input.parse::<Token![,]>()?;
        let names = Punctuated::<LitStr, Token![|]>::parse_separated_nonempty(input)?.into_iter().collect();
        let mut words = Vec::new();
        while input.parse::<Option<Token![,]>>()?.is_some() && !input.is_empty() {
            words.push(input.parse()?);
        }
        Ok(Self { class, names, words })
    }
}

fn path_text(path: &Path) -> String {
    path.segments.iter().map(|segment| segment.ident.to_string()).collect::<Vec<_>>().join("::")
}

/// What the function's first parameter asks for.
#[derive(PartialEq)]
enum Context {
    Nothing,
    Heap,
    Vm,
}

fn declare(function: &ItemFn, class: Option<&str>, names: &[LitStr], words: &[Ident]) -> syn::Result<Tokens> {
    let mut types: Vec<&Type> = Vec::new();
    for input in &function.sig.inputs {
        let FnArg::Typed(input) = input else { return Err(Error::new_spanned(input, "a built-in is a free function")) };
        types.push(&input.ty);
    }
    let context = match types.first() {
        Some(Type::Reference(reference)) if reference.mutability.is_some() => Context::Vm,
        Some(Type::Reference(_)) => Context::Heap,
        _ => Context::Nothing,
    };
    let mut types = &types[usize::from(context != Context::Nothing)..];
    let mut operands = if context == Context::Nothing { vec![] } else { vec![quote!(vm)] };
    let mut conversions = Vec::new();
    let mut receiver = quote!(rutile_jit::ir::Type::ANY);
    if class.is_some() {
        let Some((this, rest)) = types.split_first() else {
            return Err(Error::new_spanned(&function.sig, "a method needs a parameter for its receiver"));
        };
        conversions.push(quote!(let this = <#this as builtin::FromValue>::from_value(vm, this)?;));
        operands.push(quote!(this));
        receiver = quote!(<#this as builtin::FromValue>::TYPE);
        types = rest;
    }
    for (index, ty) in types.iter().enumerate() {
        let operand = quote::format_ident!("operand{index}");
        conversions.push(quote!(let #operand = <#ty as builtin::Parameter>::take(vm, &mut arguments)?;));
        operands.push(quote!(#operand));
    }

    let Declaration { effects, place, uses_frame } = read_words(words, &context, class.is_some())?;
    let result = match &function.sig.output {
        ReturnType::Default => quote!(()),
        ReturnType::Type(_, ty) => quote!(#ty),
    };
    let class = class.unwrap_or("Primitive");
    let name = &function.sig.ident;
    Ok(quote! {
        #function
        const _: () = {
            use crate::vm::builtin;
            const SIGNATURE: builtin::Signature = builtin::Signature::new(&[#(<#types as builtin::Parameter>::KIND),*]);
            #[inline(always)]
            fn __call(vm: &mut crate::vm::Vm, this: crate::heap::Value, given: crate::vm::Args) -> crate::vm::Result<crate::heap::Value> {
                let _ = this;
                #[allow(unused_mut, unused_variables)]
                let mut arguments = SIGNATURE.check(given)?;
                #(#conversions)*
                builtin::IntoValue::into_value(self::#name(#(#operands),*), vm)
            }
            unsafe extern "C" fn __entry(
                vm: &mut crate::vm::Vm,
                this: crate::heap::Value,
                block: Option<crate::vm::Proc>,
                count: builtin::ArgumentCount,
                values: *const crate::heap::Value,
            ) -> Option<crate::heap::Value> {
                // SAFETY: the caller passes `count` values, as `builtin::Entry` requires.
                let result = __call(vm, this, unsafe { count.arguments(values, block) });
                vm.hand_over(result)
            }
            #[linkme::distributed_slice(builtin::BUILTINS)]
            static BUILTIN: builtin::Builtin = builtin::Builtin {
                class: crate::sym!(#class),
                names: &[#(crate::sym!(#names)),*],
                label: concat!(#class, #(" ", #names),*),
                place: builtin::Place::#place,
                effects: rutile_jit::ir::Effects::#effects,
                uses_frame: #uses_frame,
                receiver: #receiver,
                signature: SIGNATURE,
                result: <#result as builtin::IntoValue>::TYPE,
                entry: __entry,
            };
        };
    })
}

struct Declaration {
    effects: Tokens,
    place: Tokens,
    uses_frame: bool,
}

fn read_words(words: &[Ident], context: &Context, is_method: bool) -> syn::Result<Declaration> {
    let mut declaration = Declaration {
        effects: if *context == Context::Vm { quote!(Any) } else { quote!(Leaf) },
        place: if is_method { quote!(Public) } else { quote!(Primitive) },
        uses_frame: false,
    };
    for word in words {
        match word.to_string().as_str() {
            "pure" | "reads" | "allocates" | "leaf" if *context == Context::Vm => {
                return Err(Error::new_spanned(word, "this effect rules out `&mut Vm`: take `&Heap`"));
            }
            "pure" => declaration.effects = quote!(Pure),
            "reads" => declaration.effects = quote!(Reads),
            "allocates" => declaration.effects = quote!(Allocates),
            "leaf" => declaration.effects = quote!(Leaf),
            "frame" => declaration.uses_frame = true,
            "private" if is_method => declaration.place = quote!(Private),
            "protected" if is_method => declaration.place = quote!(Protected),
            "singleton" if is_method => declaration.place = quote!(Singleton),
            "module_function" if is_method => declaration.place = quote!(ModuleFunction),
            _ => return Err(Error::new_spanned(word, "not an effect or a place")),
        }
    }
    Ok(declaration)
}
