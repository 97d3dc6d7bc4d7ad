; A module in LLVM 14's style is printed in that style. One `ptr` makes every pointer opaque.
; RUN: split-file %s %t
; RUN: opt -S %t/typed.ll | FileCheck %s --check-prefix=TYPED
; RUN: opt -S %t/typed.ll | opt -S | FileCheck %s --check-prefix=TYPED
; RUN: opt -S %t/mixed.ll | FileCheck %s --check-prefix=MIXED

; TYPED:      %list = type { i32, %list* }
; TYPED:      @is_null = global i8 zext (i1 icmp eq (%list* @head, %list* null) to i8)
; TYPED:      define i32 @second(i32 (i8*)* %visit) {
; TYPED-NEXT:   [[NEXT:%.*]] = load %list*, %list** getelementptr (%list, %list* @head, i64 0, i32 1), align 8
; TYPED-NEXT:   [[BYTES:%.*]] = bitcast %list* [[NEXT]] to i8*
; TYPED-NEXT:   call void @llvm.memset.p0i8.i64(i8* [[BYTES]], i8 0, i64 4, i1 false)
; TYPED-NEXT:   call i32 %visit(i8* [[BYTES]])
; TYPED:      attributes #0 = { argmemonly nofree nounwind willreturn writeonly }

; MIXED: declare ptr @convert(ptr, ptr addrspace(1))

;--- typed.ll
%list = type { i32, %list* }
@head = extern_weak global %list
@is_null = global i8 zext (i1 icmp eq (%list* @head, %list* null) to i8)

define i32 @second(i32 (i8*)* %visit) {
  %next = load %list*, %list** getelementptr (%list, %list* @head, i64 0, i32 1)
  %bytes = bitcast %list* %next to i8*
  call void @llvm.memset.p0i8.i64(i8* %bytes, i8 0, i64 4, i1 false)
  %result = call i32 %visit(i8* %bytes)
  ret i32 %result
}

declare void @llvm.memset.p0i8.i64(i8*, i8, i64, i1)

;--- mixed.ll
declare i8** @convert(ptr, i32 addrspace(1)*)
