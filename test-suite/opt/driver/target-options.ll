; RUN: opt -S %s | FileCheck %s --check-prefix=PLAIN
; RUN: opt -S %s -mtriple=x86_64-linux-gnu -mcpu=haswell -mattr=avx2,-fma | FileCheck %s --check-prefix=X86
; RUN: opt -S %s -mtriple arm64-apple-ios | FileCheck %s --check-prefix=APPLE

; PLAIN:      target datalayout = "e-m:e-p:64:64-i64:64-i128:128-n32:64-S128"
; PLAIN-NEXT: target triple = "riscv64"
; X86:        target datalayout = "e-m:e-p270:{{.*}}-n8:16:32:64-S128"
; X86-NEXT:   target triple = "x86_64-unknown-linux-gnu"
; APPLE:      target datalayout = "e-m:o-i64:64-i128:128-n32:64-S128-Fn32"
; APPLE-NEXT: target triple = "arm64-apple-ios"
target triple = "riscv64"

; A function keeps its own processor, and its own features come first.
; X86:     declare void @bare() #[[BARE:[0-9]+]]
; X86:     declare void @tuned() #[[TUNED:[0-9]+]]
; X86-DAG: attributes #[[BARE]] = { "target-cpu"="haswell" "target-features"="+avx2,-fma" }
; X86-DAG: attributes #[[TUNED]] = { "target-cpu"="core2" "target-features"="+aes,+avx2,-fma" }
declare void @bare()
declare void @tuned() "target-cpu"="core2" "target-features"="+aes"
