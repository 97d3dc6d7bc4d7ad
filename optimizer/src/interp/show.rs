//! Puts runs into words. Values are written as IR constants where they can be.

use super::Step;
use super::calls::Event;
use super::inputs::{Input, Inputs};
use super::machine::Machine;
use super::memory::Name;
use super::value::{Provenance, Scalar, Value};
use crate::int::Int;
use crate::ir::{Function, Module, Type};
use crate::printer::{aggregate_brackets, print_constant, type_name};

pub(super) fn name(module: &Module, func: &Function) -> String {
    print_constant(module, module.global_address(func.global))
}

/// `@f(i8 1, ptr arg1+4)`
pub(super) fn call(module: &Module, func: &Function, inputs: &Inputs) -> String {
    let scalar = |ty, input: &Input| match input {
        Input::Plain(scalar) => number(module, ty, scalar),
        Input::Pointer { parameter, offset } => format!("arg{parameter}{offset:+}"),
        Input::Stray { address_of: Some(other) } => format!("stray at arg{other}"),
        Input::Stray { address_of: None } => "stray at null".into(),
    };
    let argument =
        |(arg, inputs): (_, &Vec<Input>)| typed(module, func.ty(arg), &mut inputs.iter(), &scalar);
    format!(
        "{}({})",
        name(module, func),
        func.args().zip(&inputs.0).map(argument).collect::<Vec<_>>().join(", ")
    )
}

/// `returns i8 1`, or why it does not.
pub(super) fn end(machine: &Machine, func: &Function, end: &Step<Value>) -> String {
    let module = machine.module;
    let ty = module
        .function_type(module.global(func.global).value_type)
        .map_or(Type::VOID, |it| it.result);
    let scalar =
        |ty, scalar: &Scalar| match machine.memory.find(scalar).filter(|_| module.is_pointer(ty)) {
            Some(place) => {
                let address = address(&machine.memory.object(place.object).name, place.offset);
                let is_cast =
                    matches!(scalar, Scalar::Pointer(..)) && scalar.provenance() == Provenance::Any;
                if is_cast { format!("inttoptr({address})") } else { address }
            }
            None if module.is_pointer(ty) && scalar.provenance() != Provenance::Any => {
                format!("stray at {}", number(module, ty, scalar))
            }
            None => number(module, ty, scalar),
        };
    match end {
        Ok(_) if ty == Type::VOID => "returns".into(),
        Ok(value) => format!("returns {}", typed(module, ty, &mut value.iter(), &scalar)),
        Err(stop) => stop.to_string(),
    }
}

pub(super) fn address(object: &Name, offset: u64) -> String {
    let from_pointer = offset as i64 - super::inputs::START_OFFSET as i64;
    match object {
        Name::Argument(parameter) => format!("arg{parameter}{from_pointer:+}"),
        Name::Elsewhere => format!("elsewhere{from_pointer:+}"),
        Name::Global(name) => format!("@{name}+{offset}"),
        Name::Stack(_) => format!("stack+{offset}"),
    }
}

/// `a call to @g(1, poison)`, with the scalars of the arguments as integers.
pub(super) fn event(event: &Event) -> String {
    let scalar =
        |scalar: &Scalar| scalar.known().map_or_else(|| unknown(scalar).into(), Int::to_string);
    format!(
        "{}({})",
        event.what,
        event.args.iter().flatten().map(scalar).collect::<Vec<_>>().join(", ")
    )
}

fn unknown(scalar: &Scalar) -> &'static str {
    match scalar {
        Scalar::Poison => "poison",
        Scalar::Nan(_) => "nan",
        _ => "undef",
    }
}

fn number(module: &Module, ty: Type, scalar: &Scalar) -> String {
    let Some(bits) = scalar.known() else { return unknown(scalar).into() };
    match module.const_from_bits(ty, bits.clone()) {
        Some(number) => print_constant(module, number),
        None if bits.is_zero() => "null".into(),
        None => format!("0x{bits:X}"),
    }
}

/// The type, then as many of `scalars` as it has.
fn typed<T>(
    module: &Module,
    ty: Type,
    scalars: &mut dyn Iterator<Item = T>,
    show: &dyn Fn(Type, T) -> String,
) -> String {
    let Some(count) = module.element_count(ty) else {
        return format!(
            "{} {}",
            type_name(module, ty),
            scalars.next().map(|it| show(ty, it)).unwrap_or_default()
        );
    };
    let elements = (0..count).filter_map(|index| module.element_type(ty, index));
    let elements: Vec<String> =
        elements.map(|element| typed(module, element, scalars, show)).collect();
    let [open, close] = aggregate_brackets(module, ty);
    format!("{} {open}{}{close}", type_name(module, ty), elements.join(", "))
}
