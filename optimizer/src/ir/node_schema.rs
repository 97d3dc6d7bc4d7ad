//! The fields of each kind of specialized metadata node.

pub(crate) struct NodeSchema {
    pub(crate) name: &'static str,
    /// The labels in the order of printing. A field is left out when it is empty, zero or false,
    /// but `label=X` when it is `X`, `label?` when it is not given, and `label!X` never: if that
    /// is not given, it is `X`.
    fields: &'static str,
    /// The fields whose nodes are numbered before the others', in that order.
    pub(crate) numbered_first: &'static str,
}

#[derive(Clone, Copy)]
pub(crate) enum Presence {
    UnlessEmpty,
    Unless(&'static str),
    IfGiven,
    Always(&'static str),
}

/// Each row has a schema's name, its fields, and those numbered first.
#[rustfmt::skip]
const SCHEMAS: &[(&str, &str, &str)] = &[
    ("DILocation", "line!0 column scope!null inlinedAt isImplicitCode atomGroup atomRank", ""),
    ("DIExpression", "", ""),
    ("DIArgList", "", ""),
    ("DIAssignID", "", ""),
    ("DILocalVariable", "name arg scope!null file line type flags align annotations", ""),
    ("DISubprogram",
     "name linkageName scope!null file line type scopeLine containingType virtualIndex? \
      thisAdjustment flags spFlags? unit templateParams declaration retainedNodes thrownTypes \
      annotations targetFuncName keyInstructions",
     "file scope type unit declaration retainedNodes"),
    ("DIDerivedType",
     "tag name scope file line baseType!null size align offset flags extraData \
      dwarfAddressSpace? annotations ptrAuthKey ptrAuthIsAddressDiscriminated? \
      ptrAuthExtraDiscriminator ptrAuthIsaPointer? ptrAuthAuthenticatesNullValues?",
     "file"),
    ("DICompositeType",
     "tag name scope file line baseType size align offset num_extra_inhabitants flags elements \
      runtimeLang vtableHolder templateParams identifier discriminator dataLocation associated \
      allocated rank? annotations specification enumKind? bitStride",
     "file"),
    ("DIBasicType",
     "tag=DW_TAG_base_type name size align dataSize encoding num_extra_inhabitants flags", ""),
    ("DIFixedPointType",
     "tag=DW_TAG_base_type name size align encoding flags kind factor numerator denominator", ""),
    ("DISubrangeType",
     "name scope file line size align flags baseType lowerBound upperBound stride bias", "file"),
    ("DIStringType",
     "tag=DW_TAG_string_type name stringLength stringLengthExpression stringLocationExpression \
      size align encoding",
     ""),
    ("DISubroutineType", "flags cc types!null", ""),
    ("DISubrange", "count? lowerBound? upperBound? stride?", ""),
    ("DIGenericSubrange", "count? lowerBound? upperBound? stride?", ""),
    ("DIEnumerator", "name!\"\" value!0 isUnsigned", ""),
    ("DIFile", "filename!\"\" directory!\"\" checksumkind checksum source", ""),
    ("DICompileUnit",
     "language? sourceLanguageName? sourceLanguageVersion file!null producer isOptimized!false \
      flags runtimeVersion!0 splitDebugFilename \
      emissionKind!NoDebug enums retainedTypes globals imports macros dwoId \
      splitDebugInlining=true debugInfoForProfiling nameTableKind=Default rangesBaseAddress \
      sysroot sdk",
     ""),
    ("DILexicalBlock", "scope!null file line column", "file"),
    ("DILexicalBlockFile", "scope!null file discriminator!0", "file"),
    ("DINamespace", "name scope!null exportSymbols", ""),
    ("DICommonBlock", "scope!null declaration!null name file line", ""),
    ("DIMacro", "type line name value", ""),
    ("DIMacroFile", "type=DW_MACINFO_start_file line file!null nodes", ""),
    ("DIModule", "scope!null name configMacros includePath apinotes file line isDecl", "file"),
    ("DITemplateTypeParameter", "name type!null defaulted", ""),
    ("DITemplateValueParameter",
     "tag=DW_TAG_template_value_parameter name type defaulted value!null", ""),
    ("DIGlobalVariable",
     "name linkageName scope!null file line type isLocal!false isDefinition!true declaration \
      templateParams align annotations",
     ""),
    ("DIGlobalVariableExpression", "var expr", ""),
    ("DILabel", "scope!null name file line column isArtificial coroSuspendIdx?", ""),
    ("DIObjCProperty", "name file line setter getter attributes type", ""),
    ("DIImportedEntity", "tag name scope!null entity file line elements", ""),
];

impl NodeSchema {
    pub(crate) fn named(name: &str) -> Option<Self> {
        let &(name, fields, numbered_first) = SCHEMAS.iter().find(|row| row.0 == name)?;
        Some(Self { name, fields, numbered_first })
    }

    pub(crate) fn fields(&self) -> impl Iterator<Item = (&'static str, Presence)> {
        self.fields.split_ascii_whitespace().map(|field| {
            let (label, rule) = field.split_at(field.find(['!', '=', '?']).unwrap_or(field.len()));
            let presence = match rule.split_at_checked(1) {
                Some(("!", default)) => Presence::Always(default),
                Some(("=", default)) => Presence::Unless(default),
                Some(_) => Presence::IfGiven,
                None => Presence::UnlessEmpty,
            };
            (label, presence)
        })
    }
}
