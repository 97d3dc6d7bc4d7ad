//! A function's body: its blocks, and the names and numbers of its values.

use rustc_hash::FxHashMap;

use super::globals::ParameterNames;
use super::lexer::{Key, Name, Token};
use super::parser::{GroupUse, Parsed, Parser, fail_at};
use crate::ir::{
    Block, DebugRecord, DebugRecordKind, Function, Global, Inst, Opcode, Operation, Type, Value,
};

pub(super) struct Body<'a> {
    pub(super) func: Box<Function>,
    numbered: FxHashMap<u32, Value>,
    next_number: u32,
    /// What is used but not defined yet: the block itself, or a stand-in for any other value.
    forward: FxHashMap<Key<'a>, (Value, usize)>,
    /// The attribute groups that the instruction being read names.
    pub(super) groups: Vec<u32>,
}

impl<'a> Body<'a> {
    fn lookup(&mut self, key: Key<'a>, ty: Type, at: usize) -> Value {
        let defined = match &key {
            Key::Number(number) => self.numbered.get(number).copied(),
            Key::Named(name) => self.func.value_named(name),
        };
        let stand_in = || match ty {
            Type::LABEL => (self.func.create_block().into(), at),
            _ => (self.func.create_inst(Operation::new(Opcode::Freeze, ty), &[]).into(), at),
        };
        defined.unwrap_or_else(|| self.forward.entry(key).or_insert_with(stand_in).0)
    }

    fn key(&self, name: Option<Name<'a>>) -> Key<'a> {
        match name.map(Name::key) {
            Some(Key::Named(name)) if name.is_empty() => Key::Number(self.next_number),
            key => key.unwrap_or(Key::Number(self.next_number)),
        }
    }
}

impl<'a> Parser<'a> {
    pub(super) fn body(&mut self) -> &mut Body<'a> {
        self.body.as_mut().expect("instructions are read inside a function")
    }

    pub(super) fn type_of(&mut self, value: Value) -> Type {
        self.body().func.ty(value)
    }

    pub(super) fn function_body(
        &mut self,
        global: Global,
        names: ParameterNames<'a>,
    ) -> Parsed<()> {
        let signature = self.module.function_type(self.module.global(global).value_type);
        let func = Box::new(Function::new(global, signature.map_or(&[], |it| &it.params)));
        let args = func.args();
        let (numbered, forward) = Default::default();
        self.body = Some(Body { func, numbered, next_number: 0, forward, groups: Vec::new() });
        for (arg, (name, at)) in args.zip(names) {
            self.define(name, arg.into(), at)?;
        }
        self.expect(b'{')?;
        if self.is(b'}') {
            return self.fail("function body requires at least one basic block");
        }
        self.block()?;
        while !self.eat(b'}') {
            match self.token {
                Token::Word("uselistorder") => self.skip_use_list_order()?,
                _ => self.block()?,
            }
        }
        let body = self.body.take().expect("set above");
        if let Some((key, (_, at))) = body.forward.iter().min_by_key(|(_, (_, at))| *at) {
            return fail_at(*at, format!("use of undefined value '%{key}'"));
        }
        let blocks =
            body.numbered.iter().filter_map(|(&n, it)| Some(((global, n), it.as_block()?)));
        self.numbered_blocks.extend(blocks);
        self.module.set_body(body.func);
        Ok(())
    }

    fn define(&mut self, name: Option<Name<'a>>, value: Value, at: usize) -> Parsed<()> {
        let body = self.body();
        let key = body.key(name);
        match &key {
            Key::Number(number) if *number < body.next_number => {
                let least = body.next_number;
                return fail_at(at, format!("value expected to be numbered '%{least}' or greater"));
            }
            Key::Number(number) => {
                body.numbered.insert(*number, value);
                body.next_number = number.saturating_add(1);
            }
            Key::Named(name) if !body.func.claim_name(value, name) => {
                return fail_at(at, format!("multiple definition of local value named '{name}'"));
            }
            Key::Named(_) => {}
        }
        if body.forward.is_empty() {
            return Ok(());
        }
        let Some((stand_in, _)) = body.forward.remove(&key) else { return Ok(()) };
        let used_as = body.func.ty(stand_in);
        if used_as != body.func.ty(value) {
            let used_as = self.type_name(used_as);
            return fail_at(at, format!("'%{key}' forward referenced with type '{used_as}'"));
        }
        body.func.replace_all_uses(stand_in, value);
        Ok(())
    }

    fn block(&mut self) -> Parsed<()> {
        let at = self.at;
        let label =
            if let Token::Label(name) = self.token { self.accept(Some(name))? } else { None };
        let body = self.body();
        let awaited = body.forward.get(&body.key(label)).and_then(|(value, _)| value.as_block());
        let block = awaited.unwrap_or_else(|| body.func.create_block());
        body.func.append_block(block);
        self.define(label, block.into(), at)?;
        loop {
            let inst = self.statement(block)?;
            if self.body().func.opcode(inst).is_terminator() {
                return Ok(());
            }
        }
    }

    /// An instruction with its name and attachments, and the debug records before it.
    fn statement(&mut self, block: Block) -> Parsed<Inst> {
        let mut records = Vec::new();
        while let Token::Record(word) = self.token {
            records.push(self.debug_record(word)?);
        }
        let at = self.at;
        let name =
            if let Token::Local(name) = self.token { self.accept(Some(name))? } else { None };
        if name.is_some() {
            self.expect(b'=')?;
        }
        let (operation, operands) = self.instruction()?;
        let has_result = operation.ty != Type::VOID;
        let body = self.body.as_mut().expect("statements are read inside a function");
        let (global, inst) = (body.func.global, body.func.create_inst(operation, &operands));
        body.func.append_inst(inst, block);
        body.func.set_source_offset(inst, at);
        if !records.is_empty() {
            body.func.debug_records_mut(inst).extend(records);
        }
        let call = Some(inst);
        self.group_uses.extend(body.groups.drain(..).map(|group| GroupUse { global, call, group }));
        while self.eat(b',') {
            let (kind, node) = self.attachment()?;
            self.body().func.attachments_mut(inst).set(kind, Some(node));
        }
        if has_result {
            self.define(name, inst.into(), at)?;
        } else if name.is_some() {
            return fail_at(at, "instructions returning void cannot have a name");
        }
        Ok(inst)
    }

    fn debug_record(&mut self, word: &str) -> Parsed<DebugRecord> {
        let Some(kind) = DebugRecordKind::from_keyword(word) else {
            return self.fail("expected debug record type");
        };
        self.module.require(kind);
        self.advance();
        self.expect(b'(')?;
        Ok(DebugRecord { kind, operands: self.list(b')', Self::metadata)? })
    }

    pub(super) fn typed_value(&mut self) -> Parsed<Value> {
        let ty = self.ty()?;
        self.value(ty)
    }

    /// A comma, then a value with its type.
    pub(super) fn next_typed_value(&mut self) -> Parsed<Value> {
        self.expect(b',')?;
        self.typed_value()
    }

    pub(super) fn value(&mut self, ty: Type) -> Parsed<Value> {
        let at = self.at;
        match (self.token, &mut self.body) {
            _ if ty == Type::METADATA => self.metadata().map(Value::Meta),
            (Token::Local(name), Some(body)) => {
                let value = body.lookup(name.key(), ty, at);
                match body.func.ty(value) {
                    found if found == ty => self.accept(value),
                    found => self.type_mismatch(&format!("%{}", name.text()), found, ty),
                }
            }
            _ => self.constant(ty).map(Value::Const),
        }
    }

    /// `label %name`
    pub(super) fn label(&mut self) -> Parsed<Value> {
        self.expect_word("label")?;
        self.value(Type::LABEL)
    }
}
