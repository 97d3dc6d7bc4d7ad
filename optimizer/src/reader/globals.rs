//! The top level of a module: target lines, comdats, variables, aliases and function headers.

use super::Overrides;
use super::lexer::{Key, Name, Token};
use super::parser::{GroupUse, Parsed, Parser, Symbol, fail_at};
use crate::ir::{
    Comdat, DataLayout, FunctionDecl, Global, GlobalData, GlobalKind, Linkage, Opcode, Text, Type,
    Variable, Visibility, escape, unescape,
};
use crate::target;

const SANITIZER_FLAGS: [&str; 4] =
    ["no_sanitize_address", "no_sanitize_hwaddress", "sanitize_memtag", "sanitize_address_dyninit"];

/// The names of a function's parameters, with their offsets.
pub(super) type ParameterNames<'a> = Vec<(Option<Name<'a>>, usize)>;

impl<'a> Parser<'a> {
    pub(super) fn module(&mut self, overrides: &Overrides) -> Parsed<()> {
        self.target_lines(overrides)?;
        loop {
            let token = self.token;
            match token {
                Token::End => return self.finish(),
                Token::Local(name) => self.type_definition(name)?,
                Token::Global(name) => self.variable_or_alias(name)?,
                Token::Comdat(name) => self.comdat_definition(name)?,
                Token::MetaName(name) => self.named_metadata(name)?,
                Token::MetaNumber(number) => self.numbered_metadata(number)?,
                _ if self.eat_word("define") => self.function(true)?,
                _ if self.eat_word("declare") => self.function(false)?,
                _ if self.eat_word("attributes") => self.attribute_group()?,
                _ if self.eat_word("module") => {
                    self.expect_word("asm")?;
                    let text = self.string()?;
                    let bytes = unescape(text.as_bytes());
                    let lines =
                        bytes.strip_suffix(b"\n").unwrap_or(&bytes).split(|&byte| byte == b'\n');
                    self.module.asm.extend(lines.map(|line| Text::from(escape(line))));
                }
                Token::Word("uselistorder" | "uselistorder_bb") => self.skip_use_list_order()?,
                _ => return self.fail("expected top-level entity"),
            }
        }
    }

    fn target_lines(&mut self, overrides: &Overrides) -> Parsed<()> {
        let (mut layout, mut layout_at) = (String::new(), 0);
        while let Some(first) = self.one_of(&["target", "source_filename"]) {
            let property = if first == "target" {
                self.one_of(&["triple", "datalayout"])
            } else {
                Some(first)
            };
            let Some(property) = property else { return self.fail("unknown target property") };
            self.expect(b'=')?;
            let (at, value) = (self.at, self.string()?);
            match property {
                "triple" => self.module.triple = value,
                "datalayout" => (layout, layout_at) = (value.to_string(), at),
                _ => self.module.source_filename = value,
            }
        }
        if let Some(triple) = &overrides.triple {
            self.module.triple = escape(target::normalize_triple(triple).as_bytes()).into();
        }
        if let Some(given) = &overrides.data_layout {
            layout.clone_from(given);
        } else if layout.is_empty() && !self.module.typed_pointers {
            layout = target::default_data_layout(&self.module.triple).unwrap_or_default();
        }
        self.module.data_layout =
            DataLayout::parse(&layout).or_else(|it| fail_at(layout_at, it))?;
        Ok(())
    }

    /// The order of uses has no meaning, so these directives are dropped.
    pub(super) fn skip_use_list_order(&mut self) -> Parsed<()> {
        while !(self.is(b'{') && matches!(self.token_after(), Token::Integer(_))) {
            if let Token::End | Token::Invalid(_) = self.token {
                return self.fail("expected uselistorder indexes");
            }
            self.advance();
        }
        self.advance();
        self.list(b'}', Self::number::<u32>).map(drop)
    }

    fn comdat_definition(&mut self, name: Name<'a>) -> Parsed<()> {
        let name = Text::from(name.text().as_ref());
        if self.comdat(&name, self.at).undefined_at.take().is_none() {
            return self.fail(format!("redefinition of comdat '${name}'"));
        }
        self.advance();
        self.expect(b'=')?;
        self.expect_word("comdat")?;
        let kinds = ["any", "exactmatch", "largest", "nodeduplicate", "samesize"];
        let Some(selection) = self.one_of(&kinds) else {
            return self.fail("unknown selection kind");
        };
        self.module.comdats.push(Comdat { name, selection });
        Ok(())
    }

    /// The comdat that is named at `at`.
    fn comdat(&mut self, name: &Text, at: usize) -> &mut Symbol<()> {
        self.comdats.entry(name.clone()).or_insert(Symbol { handle: (), undefined_at: Some(at) })
    }

    /// The keywords that every global starts with, and whether a linkage was among them.
    fn global_prefix(&mut self) -> (GlobalData, bool) {
        let kind = GlobalKind::Variable(Variable::default());
        let mut data = GlobalData::new(Text::default(), Type::VOID, kind);
        let linkage = self.keyword(Linkage::from_keyword);
        data.linkage = linkage.unwrap_or_default();
        data.dso_local = self.one_of(&["dso_local", "dso_preemptable"]) == Some("dso_local");
        data.visibility = self.keyword(Visibility::from_keyword).unwrap_or_default();
        data.dll_storage = self.one_of(&["dllimport", "dllexport"]);
        (data, linkage.is_some())
    }

    fn unnamed_addr(&mut self) -> Option<&'static str> {
        self.one_of(&["unnamed_addr", "local_unnamed_addr"])
    }

    fn thread_local(&mut self) -> Parsed<Option<&'static str>> {
        if !self.eat_word("thread_local") {
            return Ok(None);
        }
        if !self.is(b'(') {
            return Ok(Some("thread_local"));
        }
        self.parenthesized(|parser| match parser.token {
            Token::Word("localdynamic") => parser.accept(Some("thread_local(localdynamic)")),
            Token::Word("initialexec") => parser.accept(Some("thread_local(initialexec)")),
            Token::Word("localexec") => parser.accept(Some("thread_local(localexec)")),
            _ => parser.fail("expected localdynamic, initialexec or localexec"),
        })
    }

    fn variable_or_alias(&mut self, name: Name<'a>) -> Parsed<()> {
        let at = self.at;
        self.advance();
        self.expect(b'=')?;
        let (mut data, has_linkage) = self.global_prefix();
        data.name = global_name(name);
        data.thread_local = self.thread_local()?;
        data.unnamed_addr = self.unnamed_addr();
        if let Some(word) = self.one_of(&["alias", "ifunc"]) {
            self.alias(&mut data, word)?;
            return self.define_global(name, data, at).map(drop);
        }
        data.address_space = self.address_space()?.unwrap_or(0);
        let externally_initialized = self.eat_word("externally_initialized");
        let mut variable = Variable { externally_initialized, ..Variable::default() };
        let Some(word) = self.one_of(&["global", "constant"]) else {
            return self.fail("expected 'global' or 'constant'");
        };
        variable.constant = word == "constant";
        data.value_type = self.ty()?;
        if !(has_linkage && matches!(data.linkage, Linkage::External | Linkage::ExternWeak)) {
            variable.initializer = Some(self.constant(data.value_type)?);
        }
        while self.eat(b',') {
            self.variable_property(&mut data, &mut variable)?;
        }
        let (attrs, groups) = self.function_attributes()?;
        data.kind = GlobalKind::Variable(Variable { attrs, ..variable });
        let global = self.define_global(name, data, at)?;
        self.use_groups(global, groups);
        Ok(())
    }

    fn alias(&mut self, data: &mut GlobalData, word: &str) -> Parsed<()> {
        data.value_type = self.ty()?;
        self.expect(b',')?;
        let at = self.at;
        // An expression stands here without its type.
        let target = match self.token {
            Token::Word(word) if let Some(opcode) = Opcode::from_keyword(word) => {
                self.expression(opcode)?
            }
            _ => self.typed_constant()?,
        };
        let Some(address_space) = self.module.address_space(target.ty()) else {
            return fail_at(at, "an alias or ifunc must have pointer type");
        };
        data.address_space = address_space;
        data.kind =
            if word == "alias" { GlobalKind::Alias(target) } else { GlobalKind::IFunc(target) };
        if self.eat(b',') {
            self.expect_word("partition")?;
            data.partition = Some(self.string()?);
        }
        Ok(())
    }

    fn variable_property(&mut self, data: &mut GlobalData, variable: &mut Variable) -> Parsed<()> {
        if let Token::MetaName(_) = self.token {
            let (kind, node) = self.attachment()?;
            data.attachments.add(kind, node);
        } else if self.eat_word("code_model") {
            variable.code_model = Some(self.string()?);
        } else if let Some(flag) = self.one_of(&SANITIZER_FLAGS) {
            variable.sanitizer_flags.push(flag);
            variable.sanitizer_flags.sort_by_key(|it| SANITIZER_FLAGS.iter().position(|f| f == it));
        } else if !self.placement(data)? {
            return self.fail("unknown global variable property");
        }
        Ok(())
    }

    /// Takes one of the properties that variables and functions share.
    fn placement(&mut self, data: &mut GlobalData) -> Parsed<bool> {
        let at = self.at;
        match self.one_of(&["section", "partition", "align", "comdat"]) {
            Some("section") => data.section = Some(self.string()?).filter(|it| !it.is_empty()),
            Some("partition") => data.partition = Some(self.string()?),
            Some("align") => data.align = Some(self.alignment()?),
            Some(_) => {
                let (name, at) = match self.is(b'(') {
                    true => self.parenthesized(|parser| match parser.token {
                        Token::Comdat(name) => {
                            parser.accept((name.text().as_ref().into(), parser.at))
                        }
                        _ => parser.fail("expected comdat variable"),
                    })?,
                    false => (data.name.clone(), at),
                };
                self.comdat(&name, at);
                data.comdat = Some(name);
            }
            None => return Ok(false),
        }
        Ok(true)
    }

    fn function(&mut self, is_definition: bool) -> Parsed<()> {
        let leading = self.global_attachments()?;
        let (mut data, _) = self.global_prefix();
        let convention = self.calling_convention()?;
        let mut decl = FunctionDecl { convention, ..FunctionDecl::default() };
        decl.attrs.result = self.attributes()?;
        let result = self.result_type()?;
        let (at, Token::Global(name)) = (self.at, self.token) else {
            return self.fail("expected function name");
        };
        self.advance();
        data.name = global_name(name);
        let names;
        (data.value_type, names) = self.parameters(result, &mut decl)?;
        data.unnamed_addr = self.unnamed_addr();
        data.address_space =
            self.address_space()?.unwrap_or(self.module.data_layout.program_address_space);
        let groups;
        (decl.attrs.function, groups) = self.function_attributes()?;
        while self.placement(&mut data)? {}
        decl.gc = self.eat_word("gc").then(|| self.string()).transpose()?;
        for (word, slot) in [
            ("prefix", &mut decl.prefix),
            ("prologue", &mut decl.prologue),
            ("personality", &mut decl.personality),
        ] {
            *slot = self.eat_word(word).then(|| self.typed_constant()).transpose()?;
        }
        data.attachments = if is_definition { self.global_attachments()? } else { leading };
        data.kind = GlobalKind::Function(decl);
        let global = self.define_global(name, data, at)?;
        self.use_groups(global, groups);
        if is_definition { self.function_body(global, names) } else { Ok(()) }
    }

    fn parameters(
        &mut self,
        result: Type,
        decl: &mut FunctionDecl,
    ) -> Parsed<(Type, ParameterNames<'a>)> {
        let mut names = Vec::new();
        let (params, variadic) = self.parameter_list(|parser| {
            let ty = parser.ty()?;
            decl.attrs.set_param(names.len(), parser.attributes()?);
            let at = parser.at;
            let name = if let Token::Local(name) = parser.token {
                parser.accept(Some(name))?
            } else {
                None
            };
            names.push((name, at));
            Ok(ty)
        })?;
        Ok((self.signature(result, params, variadic), names))
    }

    fn use_groups(&mut self, global: Global, groups: Vec<u32>) {
        self.group_uses.extend(groups.into_iter().map(|group| GroupUse {
            global,
            call: None,
            group,
        }));
    }

    fn define_global(&mut self, name: Name<'a>, mut data: GlobalData, at: usize) -> Parsed<Global> {
        let key = match name.key() {
            Key::Named(name) if name.is_empty() => Key::Number(self.next_global_number),
            key => key,
        };
        if let Key::Number(number) = key {
            self.next_global_number = number.saturating_add(1);
        }
        let ty = self.module.pointer_to(data.value_type, data.address_space);
        let symbol = self.globals.entry(key).or_insert_with(|| Symbol {
            handle: (self.module.reserve_global(), ty),
            undefined_at: Some(at),
        });
        let (global, used_as) = symbol.handle;
        symbol.handle.1 = ty;
        if symbol.undefined_at.take().is_none() {
            return fail_at(at, format!("redefinition of global '@{}'", name.text()));
        }
        if used_as != ty && used_as != Type::VOID {
            return fail_at(at, "forward reference and definition of global have different types");
        }
        data.source_offset = at;
        self.module.define_global(global, data);
        Ok(global)
    }
}

fn global_name(name: Name) -> Text {
    if let Name::Number(_) = name { Text::default() } else { name.text().as_ref().into() }
}
