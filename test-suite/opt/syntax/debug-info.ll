; Calls of debug intrinsics become records, which do not keep a value alive.
; RUN: opt -S %s | FileCheck %s --check-prefixes=CHECK,READ --implicit-check-not=llvm.dbg.value
; RUN: opt -S %s | opt -S | FileCheck %s --check-prefixes=CHECK,READ
; RUN: opt -S -passes=dce %s | FileCheck %s --check-prefixes=CHECK,DCE

; CHECK-LABEL: define void @traced(i32 %x)
; CHECK-SAME:    !dbg [[FUNCTION:![0-9]+]] {
; READ-NEXT:     %square = mul i32 %x, %x, !dbg
; READ-NEXT:       #dbg_value(i32 %square, [[VARIABLE:![0-9]+]], !DIExpression(), [[PLACE:![0-9]+]])
; DCE-NEXT:        #dbg_value(i32 poison, [[VARIABLE:![0-9]+]], !DIExpression(), [[PLACE:![0-9]+]])
; CHECK-NEXT:    ret void
define void @traced(i32 %x) !dbg !3 {
  %square = mul i32 %x, %x, !dbg !5
  call void @llvm.dbg.value(metadata i32 %square, metadata !4, metadata !DIExpression()), !dbg !5
  ret void
}

declare void @llvm.dbg.value(metadata, metadata, metadata)

; CHECK-DAG: [[FUNCTION]] = distinct !DISubprogram(name: "traced", scope: null, flags: DIFlagPublic | DIFlagPrototyped, spFlags: DISPFlagDefinition, unit: !0)
; CHECK-DAG: [[VARIABLE]] = !DILocalVariable(name: "square", scope: [[FUNCTION]], line: 2)
; CHECK-DAG: [[PLACE]] = !DILocation(line: 2, scope: [[FUNCTION]])
!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}
!0 = distinct !DICompileUnit(language: DW_LANG_C99, file: !1, emissionKind: FullDebug)
!1 = !DIFile(filename: "traced.c", directory: "")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = distinct !DISubprogram(unit: !0, name: "traced", isDefinition: true, flags: DIFlagPrototyped | DIFlagPublic)
!4 = !DILocalVariable(line: 2, name: "square", scope: !3, arg: 0)
!5 = !DILocation(scope: !3, line: 2, column: 0)
