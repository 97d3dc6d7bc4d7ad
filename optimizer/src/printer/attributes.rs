//! Attributes and their groups.

use super::Printer;
use crate::ir::{
    Attr, AttrKind, AttrSet, AttrValue, CAPTURE_COMPONENTS, Captures, FLOAT_CLASSES, MemoryEffects,
    MemoryKind, ModRef,
};

impl<'a> Printer<'a> {
    /// Each attribute after a space.
    pub(super) fn attributes<'s>(&mut self, attrs: impl Iterator<Item = &'s Attr>) {
        attrs.for_each(|attr| self.attribute(attr, false));
    }

    pub(super) fn group_reference(&mut self, attrs: &'a AttrSet) {
        if !attrs.is_empty() {
            let number = self.numbering.groups.add(attrs);
            self.show(format_args!(" #{number}"));
        }
    }

    pub(super) fn group_definitions(&mut self) {
        for (number, attrs) in self.numbering.groups.items.clone().into_iter().enumerate() {
            self.text(if number == 0 { "\n" } else { "" });
            self.show(format_args!("attributes #{number} = {{"));
            attrs.iter().for_each(|attr| self.attribute(attr, true));
            self.text(" }\n");
        }
    }

    fn attribute(&mut self, attr: &Attr, in_group: bool) {
        let (kind, value) = match attr {
            Attr::String(key, value) if value.is_empty() => {
                return self.show(format_args!(" \"{key}\""));
            }
            Attr::String(key, value) => return self.show(format_args!(" \"{key}\"=\"{value}\"")),
            Attr::Known(kind, value) => (*kind, value),
        };
        self.word(kind.keyword());
        match value {
            AttrValue::None => {}
            AttrValue::Number(bytes) if in_group => self.show(format_args!("={bytes}")),
            AttrValue::Number(bytes) if kind == AttrKind::Align => {
                self.show(format_args!(" {bytes}"))
            }
            AttrValue::Number(mask) if kind == AttrKind::NoFpClass => self.float_classes(*mask),
            AttrValue::Number(number) => self.show(format_args!("({number})")),
            AttrValue::Type(ty) => self.enclosed(["(", ")"], [*ty], Self::ty),
            AttrValue::Memory(effects) => self.memory_effects(*effects),
            AttrValue::Pair(first, None) => self.show(format_args!("({first})")),
            AttrValue::Pair(first, Some(second)) => self.show(format_args!("({first},{second})")),
            AttrValue::Range(range) => {
                self.show(format_args!("(i{} {}, {})", range.0.width(), range.0, range.1));
            }
            AttrValue::Captures(captures) => self.captures(*captures),
            AttrValue::Opaque(text) => self.show(format_args!("({text})")),
        }
    }

    fn float_classes(&mut self, mask: u64) {
        self.show(format_args!("({})", names_of(mask, FLOAT_CLASSES).join(" ")));
    }

    fn captures(&mut self, Captures { by_returning, otherwise }: Captures) {
        let list = |bits| match bits {
            0 => "none".to_owned(),
            _ => names_of(bits, CAPTURE_COMPONENTS).join(", "),
        };
        let general = (otherwise != 0 || by_returning == 0).then(|| list(otherwise));
        let returned = (by_returning != otherwise).then(|| format!("ret: {}", list(by_returning)));
        self.enclosed(["(", ")"], general.into_iter().chain(returned), Self::show);
    }

    fn memory_effects(&mut self, effects: MemoryEffects) {
        let other = effects.on(MemoryKind::Other);
        let default =
            (other != ModRef::None || effects == MemoryEffects::NONE).then_some(("", other));
        let exceptions = MemoryKind::LABELS.map(|(label, kind)| (label, effects.on(kind)));
        let parts = default.into_iter().chain(exceptions.into_iter().filter(|it| it.1 != other));
        self.enclosed(["(", ")"], parts, |printer, (label, access)| {
            printer.out.extend([label, if label.is_empty() { "" } else { ": " }, access.keyword()]);
        });
    }
}

/// The fewest keywords of a table that make up `mask`.
fn names_of<T: Copy + Into<u64>>(mask: T, table: &[(&'static str, T)]) -> Vec<&'static str> {
    let (mut mask, mut names): (u64, _) = (mask.into(), Vec::new());
    for &(name, bits) in table {
        if mask & bits.into() == bits.into() {
            names.push(name);
            mask &= !bits.into();
        }
    }
    names
}
