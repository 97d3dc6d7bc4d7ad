//! What an ELF file says of itself: sections, symbols, and the pointers that the loader fills in.

use std::ffi::CStr;
use std::io::{Read, Seek};
use std::ops::Range;

use object::read::elf::{Dyn, FileHeader, ProgramHeader, SectionHeader, SectionTable, SymbolTable};
use object::{LittleEndian, ReadCache, ReadRef, SymbolIndex, elf};

use crate::{Name, Unreadable, hash, mix};

type Header = elf::FileHeader64<LittleEndian>;
const LE: LittleEndian = LittleEndian;
pub(crate) const PAGE: u64 = 4096;
/// Probes are kept this far from their program, so it must be smaller.
pub(crate) const MOST_BYTES: u64 = 1 << 30;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Kind {
    Code,
    /// The procedure linkage table.
    Stubs,
    /// The global offset table.
    Slots,
    Constants,
    Variables,
    /// Used as a whole, and by every run: constructors, thread-local data, and what is not known.
    Whole,
    /// Tables that describe the other sections.
    Descriptions,
}

pub(crate) struct Section<'a> {
    pub name: &'a [u8],
    pub range: Range<u64>,
    /// Empty for a section of zeros.
    pub bytes: &'a [u8],
    pub kind: Kind,
}

pub(crate) struct Symbol<'a> {
    pub address: u64,
    pub size: u64,
    pub name: &'a [u8],
    pub is_function: bool,
}

/// Eight bytes of data that are, or may be, an address.
pub(crate) struct Pointer {
    pub at: u64,
    /// Absent if it leads out of this file.
    pub target: Option<u64>,
    /// A hash of all else that decides its value.
    pub meaning: u64,
    pub import: Option<Name>,
    /// Nothing says that it is an address, so its bytes count as a number too.
    pub is_guess: bool,
    /// It is the first half of a pair that finds a thread-local variable.
    pub starts_pair: bool,
}

pub(crate) struct Export {
    pub name: Name,
    pub target: Option<u64>,
    pub meaning: u64,
}

#[derive(Default)]
pub(crate) struct Image<'a> {
    /// In order of address, as are the symbols and the pointers.
    pub sections: Vec<Section<'a>>,
    pub symbols: Vec<Symbol<'a>>,
    pub pointers: Vec<Pointer>,
    pub exports: Vec<Export>,
    /// The symbols that another file must define.
    pub needs: Vec<Name>,
    /// Where the loader enters the code.
    pub entries: Vec<u64>,
    /// A hash of what else the loader is told.
    pub settings: u64,
    /// It is loaded at one address, and has no relocations that tell addresses from numbers.
    pub is_fixed: bool,
    /// The pages of the one executable segment, their address and their offset in the file.
    pub code_pages: (&'a [u8], u64, u64),
}

/// The symbols by which the loader joins a file to others.
#[derive(Default)]
pub struct Linkage {
    /// Those that it looks up, even if the file has its own.
    pub imports: Vec<Name>,
    /// Those that the file defines.
    pub exports: Vec<Name>,
}

impl Linkage {
    /// That of an ELF file, which may be stripped.
    pub fn read(file: impl Read + Seek) -> Result<Self, Unreadable> {
        let file = &ReadCache::new(file);
        let table = Header::parse(file)?.sections(LE, file)?;
        if table.is_empty() {
            return Err(Unreadable::Stripped);
        }
        let symbols = Symbols::read(&table, file, elf::SHT_DYNSYM)?;
        let defined = symbols.table.iter().filter(|it| it.st_shndx.get(LE) != elf::SHN_UNDEF);
        let (exports, mut imports) =
            (defined.map(|it| Name::of(symbols.name(it))).collect(), Vec::new());
        for section in table.iter().filter(|it| it.sh_flags(LE).contains(elf::SHF_ALLOC)) {
            for relocation in section.rela(LE, file)?.map_or(&[][..], |found| found.0) {
                if let index @ 1.. = relocation.r_sym(LE, false) {
                    let symbol = symbols.table.symbol(SymbolIndex(index as usize))?;
                    imports.push(Name::of(symbols.name(symbol)));
                }
            }
        }
        Ok(Self { imports, exports })
    }
}

/// How much of an ELF file is loaded. Debug information comes after that.
pub fn loaded_length(file: impl Read + Seek) -> Option<u64> {
    let file = &ReadCache::new(file);
    let segments = Header::parse(file).ok()?.program_headers(LE, file).ok()?;
    segments.iter().map(|it| it.p_offset(LE).saturating_add(it.p_filesz(LE))).max()
}

struct Symbols<'a, R: ReadRef<'a>> {
    table: SymbolTable<'a, Header, R>,
    /// Read at once, since the table would go to the file for each name.
    names: &'a [u8],
}

impl<'a, R: ReadRef<'a>> Symbols<'a, R> {
    fn read(
        sections: &SectionTable<'a, Header, R>,
        file: R,
        kind: elf::SectionType,
    ) -> Result<Self, Unreadable> {
        let table = sections.symbols(LE, file, kind)?;
        let names = match table.is_empty() {
            true => &[],
            false => sections.section(table.string_section())?.data(LE, file)?,
        };
        Ok(Self { table, names })
    }

    fn name(&self, symbol: &elf::Sym64<LittleEndian>) -> &'a [u8] {
        self.text(symbol.st_name.get(LE).into())
    }

    fn text(&self, offset: u64) -> &'a [u8] {
        let rest = self.names.get(offset as usize..).unwrap_or_default();
        CStr::from_bytes_until_nul(rest).map_or(rest, CStr::to_bytes)
    }
}

/// Nothing for a symbol that another file defines, or whose value is no address.
fn address_of(symbol: &elf::Sym64<LittleEndian>) -> Option<u64> {
    let section = symbol.st_shndx.get(LE);
    let has_place = section != elf::SHN_UNDEF && section != elf::SHN_ABS;
    (has_place && symbol.st_type() != elf::STT_TLS).then(|| symbol.st_value.get(LE))
}

/// Link-time optimization adds a hash of the whole module to the names that it makes global.
fn stable_name(name: &[u8]) -> &[u8] {
    let digits = name.iter().rev().take_while(|byte| byte.is_ascii_digit()).count();
    name[..name.len() - digits].strip_suffix(b".llvm.").unwrap_or(name)
}

impl<'a> Image<'a> {
    pub fn read<R: ReadRef<'a>>(file: R) -> Result<Self, Unreadable> {
        let header = Header::parse(file)?;
        let kind = header.e_type(LE);
        if header.e_machine(LE) != elf::EM_X86_64 || ![elf::ET_EXEC, elf::ET_DYN].contains(&kind) {
            return Err(Unreadable::Format);
        }
        let table = header.sections(LE, file)?;
        let mut image = Self { is_fixed: kind == elf::ET_EXEC, ..Self::default() };
        image.entries.push(header.e_entry(LE));
        image.read_symbols(&Symbols::read(&table, file, elf::SHT_SYMTAB)?)?;
        image.read_segments(header.program_headers(LE, file)?, file)?;
        image.read_sections(&table, file)?;
        image.read_linking(&table, file)?;
        if image.is_fixed {
            image.guess_pointers();
        }
        image.pointers.sort_by_key(|pointer| pointer.at);
        Ok(image)
    }

    fn note(&mut self, setting: u64) {
        self.settings = mix(self.settings, setting);
    }

    fn read_symbols<R: ReadRef<'a>>(&mut self, symbols: &Symbols<'a, R>) -> Result<(), Unreadable> {
        let (mut has_locals, mut thread_locals) = (false, 0_u64);
        for symbol in symbols.table.iter() {
            let (name, kind) = (stable_name(symbols.name(symbol)), symbol.st_type());
            let is_function = kind == elf::STT_FUNC || kind == elf::STT_GNU_IFUNC;
            has_locals |= is_function && symbol.st_bind() == elf::STB_LOCAL;
            if kind == elf::STT_TLS {
                // Code knows these by their offsets.
                thread_locals =
                    thread_locals.wrapping_add(mix(hash(name), symbol.st_value.get(LE)));
            } else if let Some(address) = address_of(symbol).filter(|_| !name.is_empty()) {
                let size = symbol.st_size.get(LE).min(MOST_BYTES);
                self.symbols.push(Symbol { address, size, name, is_function });
            }
        }
        self.note(thread_locals);
        // Of several names for one place, the first is the one that it goes by.
        let order = |it: &Symbol<'a>| (it.address, u64::MAX - it.size, !it.is_function, it.name);
        self.symbols.sort_unstable_by_key(order);
        if has_locals { Ok(()) } else { Err(Unreadable::Stripped) }
    }

    fn read_segments<R: ReadRef<'a>>(
        &mut self,
        segments: &[elf::ProgramHeader64<LittleEndian>],
        file: R,
    ) -> Result<(), Unreadable> {
        let mut executable = Vec::new();
        for segment in segments {
            let (kind, flags) = (segment.p_type(LE), segment.p_flags(LE));
            self.note(mix(kind.0.into(), flags.0.into()));
            if kind == elf::PT_TLS || kind == elf::PT_GNU_STACK {
                self.note(mix(segment.p_memsz(LE), segment.p_align(LE)));
            } else if kind == elf::PT_LOAD && flags.contains(elf::PF_X) {
                executable.push(segment);
            }
        }
        let [code] = executable[..] else { return Err(Unreadable::Unusual) };
        let (address, offset, size) = (code.p_vaddr(LE), code.p_offset(LE), code.p_filesz(LE));
        let is_usual = !code.p_flags(LE).contains(elf::PF_W)
            && size == code.p_memsz(LE)
            && address % PAGE == offset % PAGE
            && address.saturating_add(size) < MOST_BYTES;
        let before = address % PAGE;
        let pages = is_usual.then(|| file.read_bytes_at(offset - before, before + size).ok());
        self.code_pages =
            (pages.flatten().ok_or(Unreadable::Unusual)?, address - before, offset - before);
        Ok(())
    }

    fn read_sections<R: ReadRef<'a>>(
        &mut self,
        table: &SectionTable<'a, Header, R>,
        file: R,
    ) -> Result<(), Unreadable> {
        for section in table.iter().filter(|it| it.sh_flags(LE).contains(elf::SHF_ALLOC)) {
            let (name, start) = (table.section_name(LE, section)?, section.sh_addr(LE));
            let range = start..start.saturating_add(section.sh_size(LE));
            let is_zeros = section.sh_type(LE) == elf::SHT_NOBITS;
            // Thread-local zeros take no room. Go's runtime must know every address of code.
            if range.is_empty() || is_zeros && section.sh_flags(LE).contains(elf::SHF_TLS) {
                continue;
            } else if range.end >= MOST_BYTES || name.ends_with(b".gopclntab") {
                return Err(Unreadable::Unusual);
            }
            let kind = kind_of(name, section);
            let bytes = match kind {
                Kind::Code | Kind::Stubs => self.code(&range).ok_or(Unreadable::Unusual)?,
                _ => section.data(LE, file)?,
            };
            self.sections.push(Section { name, range, bytes, kind });
        }
        self.sections.sort_by_key(|section| section.range.start);
        let are_apart = self.sections.is_sorted_by(|one, next| one.range.end <= next.range.start);
        if are_apart { Ok(()) } else { Err(Unreadable::Unusual) }
    }

    fn read_linking<R: ReadRef<'a>>(
        &mut self,
        table: &SectionTable<'a, Header, R>,
        file: R,
    ) -> Result<(), Unreadable> {
        let symbols = Symbols::read(table, file, elf::SHT_DYNSYM)?;
        let versions = table.versions(LE, file)?.unwrap_or_default();
        let meaning = |index: SymbolIndex, symbol: &elf::Sym64<LittleEndian>| {
            let versym = versions.version_index(LE, index);
            let version = versions.version(versym.index()).ok().flatten();
            let version = mix(version.map_or(0, |it| hash(it.name())), versym.is_hidden().into());
            let value = address_of(symbol).map_or(symbol.st_value.get(LE), |_| 0);
            let kind = u64::from(symbol.st_info.0) << 8 | u64::from(symbol.st_other.0);
            let value = if symbol.st_shndx.get(LE) == elf::SHN_UNDEF { 0 } else { value };
            mix(mix(hash(symbols.name(symbol)), version), mix(value, kind))
        };
        for (index, symbol) in symbols.table.enumerate() {
            if symbol.st_shndx.get(LE) != elf::SHN_UNDEF {
                let (name, target) = (Name::of(symbols.name(symbol)), address_of(symbol));
                self.exports.push(Export { name, target, meaning: meaning(index, symbol) });
            } else if symbol.st_bind() == elf::STB_GLOBAL {
                self.needs.push(Name::of(symbols.name(symbol)));
            }
        }
        for section in table.iter().filter(|it| it.sh_flags(LE).contains(elf::SHF_ALLOC)) {
            if [elf::SHT_REL, elf::SHT_CREL].contains(&section.sh_type(LE)) {
                return Err(Unreadable::Unusual);
            }
            for at in section.relr(LE, file)?.into_iter().flatten() {
                let target = self.word(at).ok_or(Unreadable::Unusual)?;
                self.add_pointer(Pointer::to(at, target))?;
            }
            for relocation in section.rela(LE, file)?.map_or(&[][..], |found| found.0) {
                let (kind, addend) = (relocation.r_type(LE, false), relocation.r_addend.get(LE));
                let mut pointer = Pointer::to(relocation.r_offset.get(LE), addend as u64);
                let index = SymbolIndex(relocation.r_sym(LE, false) as usize);
                let symbol = symbols.table.symbol(index).ok().filter(|_| index.0 > 0);
                match kind {
                    elf::R_X86_64_NONE => continue,
                    elf::R_X86_64_RELATIVE => {}
                    elf::R_X86_64_IRELATIVE => pointer.meaning = kind.0.into(),
                    elf::R_X86_64_64
                    | elf::R_X86_64_GLOB_DAT
                    | elf::R_X86_64_JUMP_SLOT
                    | elf::R_X86_64_COPY
                    | elf::R_X86_64_DTPMOD64
                    | elf::R_X86_64_DTPOFF64
                    | elf::R_X86_64_TPOFF64
                    | elf::R_X86_64_TLSDESC => {
                        let named = symbol.map_or(0, |symbol| meaning(index, symbol));
                        pointer.meaning = mix(named, mix(kind.0.into(), addend as u64));
                        pointer.import = symbol.map(|symbol| Name::of(symbols.name(symbol)));
                        pointer.target = symbol.and_then(address_of);
                        pointer.starts_pair = kind == elf::R_X86_64_DTPMOD64;
                    }
                    _ => return Err(Unreadable::Unusual),
                }
                self.add_pointer(pointer)?;
            }
        }
        for entry in table.dynamic(LE, file)?.map_or(&[][..], |found| found.0) {
            let (tag, value) = (entry.d_tag.get(LE), entry.d_val.get(LE));
            match tag {
                elf::DT_INIT | elf::DT_FINI => self.entries.push(value),
                elf::DT_FLAGS | elf::DT_FLAGS_1 | elf::DT_SYMBOLIC | elf::DT_BIND_NOW => {
                    self.note(mix(tag.0 as u64, value));
                }
                _ if entry.is_string(LE) => self.note(mix(tag.0 as u64, hash(symbols.text(value)))),
                _ => {}
            }
        }
        // The loader refuses a file that needs a version which a library lacks.
        if let Some((mut needs, _)) = table.gnu_verneed(LE, file)? {
            let mut all = 0_u64;
            while let Some((_, mut versions)) = needs.next()? {
                while let Some(version) = versions.next()? {
                    all = all.wrapping_add(hash(symbols.text(version.vna_name.get(LE).into())));
                }
            }
            self.note(all);
        }
        Ok(())
    }

    fn add_pointer(&mut self, pointer: Pointer) -> Result<(), Unreadable> {
        match self.section(pointer.at).map(|section| section.kind) {
            None | Some(Kind::Code | Kind::Stubs | Kind::Descriptions) => Err(Unreadable::Unusual),
            _ => {
                self.pointers.push(pointer);
                Ok(())
            }
        }
    }

    fn guess_pointers(&mut self) {
        let mut guesses = Vec::new();
        let is_data =
            |it: &&Section| !matches!(it.kind, Kind::Code | Kind::Stubs | Kind::Descriptions);
        for section in self.sections.iter().filter(is_data) {
            for (at, word) in (section.range.start..).zip(section.bytes.array_windows()) {
                let target = u64::from_le_bytes(*word);
                if self.holds(target) {
                    guesses.push(Pointer { is_guess: true, ..Pointer::to(at, target) });
                }
            }
        }
        // A slot's first value leads to the loader, and its relocation says what it means.
        let known = rustc_hash::FxHashSet::from_iter(self.pointers.iter().map(|it| it.at));
        self.pointers.extend(guesses.into_iter().filter(|guess| !known.contains(&guess.at)));
    }

    /// Whether `address` is in the file's memory, or just past it.
    pub fn holds(&self, address: u64) -> bool {
        let ends = self.sections.first().zip(self.sections.last());
        ends.is_some_and(|(first, last)| (first.range.start..=last.range.end).contains(&address))
    }

    pub fn section(&self, address: u64) -> Option<&Section<'a>> {
        let index = self.sections.partition_point(|section| section.range.end <= address);
        self.sections.get(index).filter(|section| section.range.contains(&address))
    }

    pub fn named(&self, name: &str) -> Option<&Section<'a>> {
        self.sections.iter().find(|section| section.name == name.as_bytes())
    }

    /// From `address` to the end of its section.
    pub fn bytes_from(&self, address: u64) -> &'a [u8] {
        let rest = |it: &Section<'a>| it.bytes.get((address - it.range.start) as usize..);
        self.section(address).and_then(rest).unwrap_or_default()
    }

    pub fn code(&self, range: &Range<u64>) -> Option<&'a [u8]> {
        let (pages, address, _) = self.code_pages;
        pages.get(
            range.start.checked_sub(address)? as usize..range.end.checked_sub(address)? as usize,
        )
    }

    fn word(&self, address: u64) -> Option<u64> {
        self.bytes_from(address).first_chunk().copied().map(u64::from_le_bytes)
    }

    pub fn symbols_in(&self, range: &Range<u64>) -> &[Symbol<'a>] {
        let first = |address| self.symbols.partition_point(|symbol| symbol.address < address);
        &self.symbols[first(range.start)..first(range.end)]
    }

    /// Those that have a byte in `range`.
    pub fn pointers_in(&self, range: &Range<u64>) -> &[Pointer] {
        let first = self.pointers.partition_point(|pointer| pointer.at + 8 <= range.start);
        let rest = &self.pointers[first..];
        &rest[..rest.iter().take_while(|pointer| pointer.at < range.end).count()]
    }
}

impl Pointer {
    fn to(at: u64, target: u64) -> Self {
        let target = Some(target);
        Self { at, target, meaning: 0, import: None, is_guess: false, starts_pair: false }
    }
}

fn kind_of(name: &[u8], section: &elf::SectionHeader64<LittleEndian>) -> Kind {
    const DESCRIPTIONS: [elf::SectionType; 11] = [
        elf::SHT_NOTE,
        elf::SHT_DYNSYM,
        elf::SHT_STRTAB,
        elf::SHT_RELA,
        elf::SHT_RELR,
        elf::SHT_HASH,
        elf::SHT_DYNAMIC,
        elf::SHT_GNU_HASH,
        elf::SHT_GNU_VERSYM,
        elf::SHT_GNU_VERNEED,
        elf::SHT_GNU_VERDEF,
    ];
    let is = |starts: &[&str]| starts.iter().any(|start| name.starts_with(start.as_bytes()));
    if section.sh_flags(LE).contains(elf::SHF_EXECINSTR) {
        if is(&[".plt", ".iplt"]) { Kind::Stubs } else { Kind::Code }
    } else if DESCRIPTIONS.contains(&section.sh_type(LE))
        || is(&[".eh_frame", ".gcc_except_table", ".sframe", ".relro_padding"])
    {
        Kind::Descriptions
    } else if is(&[".got"]) {
        Kind::Slots
    } else if is(&[".rodata", ".data.rel.ro"]) {
        Kind::Constants
    } else if is(&[".data", ".bss", ".dynbss"]) {
        Kind::Variables
    } else {
        Kind::Whole
    }
}
