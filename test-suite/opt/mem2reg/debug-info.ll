; A variable that lived in a slot is described by each value that was stored there.
; RUN: opt -S -passes=mem2reg %s | FileCheck %s --implicit-check-not=dbg_declare

; CHECK-LABEL: @traced(
; CHECK:         #dbg_value(i32 %a, [[VARIABLE:![0-9]+]], !DIExpression(), [[PLACE:![0-9]+]])
; CHECK:       then:
; CHECK-NEXT:    #dbg_value(i32 5, [[VARIABLE]], !DIExpression(), [[PLACE]])
; CHECK:         [[MERGED:%.*]] = phi i32 [ 5, %then ], [ %a, %entry ]
; CHECK-NEXT:    #dbg_value(i32 [[MERGED]], [[VARIABLE]], !DIExpression(), [[PLACE]])
; CHECK:       [[PLACE]] = !DILocation(line: 0, scope:
define i32 @traced(i32 %a, i1 %c) !dbg !3 {
entry:
  %x = alloca i32
    #dbg_declare(ptr %x, !4, !DIExpression(), !5)
  store i32 %a, ptr %x
  br i1 %c, label %then, label %join
then:
  store i32 5, ptr %x
  br label %join
join:
  %merged = load i32, ptr %x
  ret i32 %merged
}

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}
!0 = distinct !DICompileUnit(language: DW_LANG_C99, file: !1)
!1 = !DIFile(filename: "traced.c", directory: "")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = distinct !DISubprogram(name: "traced", spFlags: DISPFlagDefinition, unit: !0)
!4 = !DILocalVariable(name: "x", scope: !3)
!5 = !DILocation(line: 2, column: 7, scope: !3)
